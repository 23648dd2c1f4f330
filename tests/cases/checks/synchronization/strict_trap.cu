// A kernel gives up, which is a finding only under the strict checks.
// expect: fault
// flags: --check-strict
__global__ void give_up(unsigned thread) {
  if (threadIdx.x == thread) __trap();  // fault
}

int main() {
  give_up<<<1, 32>>>(3);
  cudaDeviceSynchronize();
  return 0;
}
