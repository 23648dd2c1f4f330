// A __device__ array has a slot for 30 threads of 32.
// expect: out-of-bounds
__device__ int scores[30];
__device__ int ranks[32];

__global__ void record() {
  ranks[threadIdx.x] = 1;
  scores[threadIdx.x] = threadIdx.x;  // fault
}

int main() {
  record<<<1, 32>>>();
  cudaDeviceSynchronize();
  return 0;
}
