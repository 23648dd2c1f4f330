// Each frame gets a CUDA array and a texture. Only the texture is destroyed.
// expect: leak
int main() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  for (int frame = 0; frame < 3; ++frame) {
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaMallocArray(&resource.res.array.array, &format, 64, 64);  // fault
    const cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    cudaDestroyTextureObject(texture);
  }
  return 0;
}
