// A blur fetches its neighbours through a texture, and writes to the buffer that the texture shows.
// expect: race
constexpr int kCount = 128;

__global__ void blur(cudaTextureObject_t image, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float sum = tex1Dfetch<float>(image, i) + tex1Dfetch<float>(image, (i + 1) % kCount);  // fault
  out[i] = sum / 2;  // fault
}

int main() {
  float *in, *out, pixels[kCount];
  for (int i = 0; i < kCount; ++i) pixels[i] = 2 * i;
  cudaMalloc(&in, sizeof pixels);
  out = in;
  cudaMemcpy(in, pixels, sizeof pixels, cudaMemcpyHostToDevice);
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {in, cudaCreateChannelDesc<float>(), sizeof pixels};
  const cudaTextureDesc sampling = {};
  cudaTextureObject_t image;
  cudaCreateTextureObject(&image, &resource, &sampling, nullptr);
  blur<<<2, kCount / 2>>>(image, out);
  cudaMemcpy(pixels, out, sizeof pixels, cudaMemcpyDeviceToHost);
  cudaDestroyTextureObject(image);
  cudaFree(in);
  return 0;
}
