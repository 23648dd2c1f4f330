// One block transposes a matrix in place in global memory, with no barrier between the warps' reads and writes.
// expect: race
constexpr int kSide = 16;

__global__ void transpose(int* matrix) {
  const int row = threadIdx.y, column = threadIdx.x;
  const int value = matrix[row * kSide + column];  // fault
  __syncwarp();
  matrix[column * kSide + row] = value;  // fault
}

int main() {
  int host[kSide * kSide];
  for (int i = 0; i < kSide * kSide; ++i) host[i] = i;
  int* matrix;
  cudaMalloc(&matrix, sizeof host);
  cudaMemcpy(matrix, host, sizeof host, cudaMemcpyHostToDevice);
  transpose<<<1, dim3(kSide, kSide)>>>(matrix);
  cudaDeviceSynchronize();
  cudaFree(matrix);
  return 0;
}
