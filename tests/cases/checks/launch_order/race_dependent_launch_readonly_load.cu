// A kernel that may start early reads the last one's result through `const __restrict__`. Such a load may move above the wait.
// expect: race
__global__ void produce(int* data) {
  cudaTriggerProgrammaticLaunchCompletion();
  data[threadIdx.x] = threadIdx.x + 1;  // fault
}

__global__ void consume(const int* __restrict__ weights, const int* __restrict__ data, int* out) {
  cudaGridDependencySynchronize();
  out[threadIdx.x] = weights[threadIdx.x] + data[threadIdx.x];  // fault
}

int main() {
  int *weights, *data, *out, result[32];
  cudaMalloc(&weights, sizeof result);
  cudaMalloc(&data, sizeof result);
  cudaMalloc(&out, sizeof result);
  cudaMemset(weights, 0, sizeof result);
  cudaMemset(data, 0, sizeof result);
  cudaDeviceSynchronize();
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {1, 32, 0, cudaStreamPerThread, &early, 1};
  produce<<<1, 32, 0, cudaStreamPerThread>>>(data);
  cudaLaunchKernelEx(&config, consume, weights, data, out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(weights);
  cudaFree(data);
  cudaFree(out);
  return 0;
}
