// Both arms of a branch that splits a warp call one function that holds a barrier.
// expect: barrier-divergence
__device__ __noinline__ int fromNeighbor(int* cells, int value) {
  cells[threadIdx.x] = value;
  __syncthreads();  // fault
  return cells[threadIdx.x ^ 32];
}

__global__ void exchange(int count, int* inside, int* outside) {
  __shared__ int cells[64];
  const int i = blockIdx.x * 64 + threadIdx.x;
  if (i < count) {
    inside[i] = 3 * fromNeighbor(cells, i);  // fault
  } else {
    atomicAdd(outside, fromNeighbor(cells, 1));  // fault
  }
}

int main() {
  int *inside, *outside, result;
  cudaMalloc(&inside, 128 * sizeof(int));
  cudaMalloc(&outside, sizeof result);
  cudaMemset(outside, 0, sizeof result);
  exchange<<<2, 64>>>(40, inside, outside);
  cudaMemcpy(&result, outside, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(inside);
  cudaFree(outside);
  return 0;
}
