// Rows are counted from one, so the bottom edge is written a row past the grid: on a GPU, into the next allocation.
// expect: out-of-bounds
constexpr int kRows = 16, kColumns = 256;
constexpr size_t kBytes = kRows * kColumns * sizeof(float);

__global__ void setEdge(float* grid, int row, float value) {
  grid[row * kColumns + threadIdx.x] = value;  // fault
}

int main() {
  float *heat, *pressure;
  cudaMalloc(&heat, kBytes);
  cudaMalloc(&pressure, kBytes);
  cudaMemset(heat, 0, kBytes);
  cudaMemset(pressure, 0, kBytes);
  setEdge<<<1, kColumns>>>(heat, kRows, 100.0f);
  cudaDeviceSynchronize();
  cudaFree(heat);
  cudaFree(pressure);
  return 0;
}
