// A shared tile has no room for its halo, so the last two samples spill into the shared array beside it.
// expect: out-of-bounds
constexpr int kBlock = 64, kTaps = 3;

__global__ void filter(const float* in, const float* gain, float* out) {
  __shared__ float tile[kBlock];
  __shared__ float gains[kBlock];
  const int t = threadIdx.x;
  gains[t] = gain[t];
  __syncthreads();
  for (int i = t; i < blockDim.x + kTaps - 1; i += blockDim.x) tile[i] = in[i];  // fault
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < kTaps; ++k) sum += tile[t + k] * gains[k];
  out[t] = sum;
}

int main() {
  float *in, *gain, *out;
  cudaMalloc(&in, (kBlock + kTaps - 1) * sizeof(float));
  cudaMalloc(&gain, kBlock * sizeof(float));
  cudaMalloc(&out, kBlock * sizeof(float));
  cudaMemset(in, 0, (kBlock + kTaps - 1) * sizeof(float));
  cudaMemset(gain, 0, kBlock * sizeof(float));
  filter<<<1, kBlock>>>(in, gain, out);
  cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(gain);
  cudaFree(out);
  return 0;
}
