// A table is allocated anew to grow, and a kernel fetches through the texture of the old one.
// expect: use-after-free
__global__ void gather(cudaTextureObject_t table, int* out) {
  out[threadIdx.x] = tex1Dfetch<int>(table, threadIdx.x);  // fault
}

cudaTextureObject_t textureOf(int* data, size_t bytes) {
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {data, cudaCreateChannelDesc<int>(), bytes};
  const cudaTextureDesc sampling = {};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  return texture;
}

int main() {
  int *small, *large, *out, result[32];
  cudaMalloc(&out, sizeof result);
  cudaMalloc(&small, 512);
  cudaMemset(small, 0, 512);
  cudaTextureObject_t texture = textureOf(small, 512);
  cudaMalloc(&large, 1024);
  cudaMemset(large, 1, 1024);
  cudaFree(small);
  gather<<<1, 32>>>(texture, out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaDestroyTextureObject(texture);
  cudaFree(large);
  cudaFree(out);
  return 0;
}
