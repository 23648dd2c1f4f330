// The loop has a barrier after filling the tile, but none before the next round overwrites it.
// expect: race
constexpr int kBlock = 64, kCount = 256;

__global__ void potential(const float* position, int count, float* out) {
  __shared__ float tile[kBlock];
  const float mine = position[threadIdx.x];
  float sum = 0;
  for (int base = 0; base < count; base += kBlock) {
    tile[threadIdx.x] = position[base + threadIdx.x];  // fault
    __syncthreads();
    for (int j = 0; j < kBlock; ++j) sum += (tile[j] - mine) * (tile[j] - mine);  // fault
  }
  out[threadIdx.x] = sum;
}

int main() {
  float host[kCount];
  for (int i = 0; i < kCount; ++i) host[i] = i * 0.25f;
  float *position, *out;
  cudaMalloc(&position, sizeof host);
  cudaMalloc(&out, kBlock * sizeof(float));
  cudaMemcpy(position, host, sizeof host, cudaMemcpyHostToDevice);
  potential<<<1, kBlock>>>(position, kCount, out);
  cudaDeviceSynchronize();
  cudaFree(position);
  cudaFree(out);
  return 0;
}
