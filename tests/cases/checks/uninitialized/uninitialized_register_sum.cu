// A sum in a register has no first value.
// expect: uninitialized
__global__ void rowSums(const float* in, int columns, float* out) {
  float sum;
  for (int c = 0; c < columns; ++c) sum += in[threadIdx.x * columns + c];  // fault
  if (columns > 0) out[threadIdx.x] = sum;  // fault
}

int main() {
  float *in, *out, ones[32 * 7], result[32];
  for (float& value : ones) value = 1;
  cudaMalloc(&in, sizeof ones);
  cudaMalloc(&out, sizeof result);
  cudaMemcpy(in, ones, sizeof ones, cudaMemcpyHostToDevice);
  rowSums<<<1, 32>>>(in, 7, out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(in);
  cudaFree(out);
  return 0;
}
