// cudaMemset is given a count of elements, so three quarters of the flags are never cleared.
// expect: uninitialized
constexpr int kNodes = 256;

__global__ void countUnvisited(const int* visited, int* count) {
  if (visited[threadIdx.x] == 0) atomicAdd(count, 1);  // fault
}

int main() {
  int *visited, *count;
  cudaMalloc(&visited, kNodes * sizeof(int));
  cudaMalloc(&count, sizeof(int));
  cudaMemset(visited, 0, kNodes);
  cudaMemset(count, 0, sizeof(int));
  countUnvisited<<<1, kNodes>>>(visited, count);
  cudaDeviceSynchronize();
  cudaFree(visited);
  cudaFree(count);
  return 0;
}
