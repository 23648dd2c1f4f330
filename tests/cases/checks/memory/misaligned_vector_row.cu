// Rows of 30 floats are read four at a time, but every other row starts 8 bytes off a 16-byte boundary.
// expect: misaligned
constexpr int kRows = 8, kColumns = 30, kQuads = kColumns / 4;

__global__ void quadSums(const float* matrix, int columns, float* sums) {
  const float4* row = reinterpret_cast<const float4*>(matrix + blockIdx.x * columns);
  const float4 quad = row[threadIdx.x];  // fault
  sums[blockIdx.x * blockDim.x + threadIdx.x] = quad.x + quad.y + quad.z + quad.w;
}

int main() {
  float *matrix, *sums;
  cudaMalloc(&matrix, kRows * kColumns * sizeof(float));
  cudaMalloc(&sums, kRows * kQuads * sizeof(float));
  cudaMemset(matrix, 0, kRows * kColumns * sizeof(float));
  quadSums<<<kRows, kQuads>>>(matrix, kColumns, sums);
  cudaDeviceSynchronize();
  cudaFree(matrix);
  cudaFree(sums);
  return 0;
}
