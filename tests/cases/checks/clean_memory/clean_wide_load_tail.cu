// Correct: three words are read by one load of four, as a compiler may do, and the fourth is dropped.
// expect: none
__global__ void sumOfThree(int* out) {
  extern __shared__ int4 words[];
  reinterpret_cast<int*>(words)[threadIdx.x] = threadIdx.x;
  __syncthreads();
  [[maybe_unused]] int a, b, c, unused;
  asm("ld.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(unused) : "l"(words) : "memory");
  out[threadIdx.x] = a + b + c;
}

int main() {
  int* out;
  cudaMalloc(&out, 3 * sizeof(int));
  sumOfThree<<<1, 3, 3 * sizeof(int)>>>(out);
  const cudaError_t status = cudaDeviceSynchronize();
  cudaFree(out);
  return status;
}
