// Ten floats are summed four at a time, so the last load runs two past the end.
// expect: out-of-bounds
constexpr int kCount = 10;

__global__ void quadSums(const float4* in, float* out) {
  const float4 quad = in[threadIdx.x];  // fault
  out[threadIdx.x] = quad.x + quad.y + quad.z + quad.w;
}

int main() {
  float *in, *out;
  cudaMalloc(&in, kCount * sizeof(float));
  cudaMalloc(&out, 3 * sizeof(float));
  cudaMemset(in, 0, kCount * sizeof(float));
  quadSums<<<1, 3>>>(reinterpret_cast<float4*>(in), out);
  cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(out);
  return 0;
}
