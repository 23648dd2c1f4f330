// The host reads a managed variable with no wait for the kernel that counts in it.
// expect: race
// nvcc: -g
__managed__ int total;

__global__ void count() {
  atomicAdd(&total, 1);  // fault
}

int main() {
  count<<<1, 64>>>();
  const volatile int early = total;  // fault
  cudaDeviceSynchronize();
  return early < 0;
}
