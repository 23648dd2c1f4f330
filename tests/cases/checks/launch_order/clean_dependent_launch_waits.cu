// Correct: a kernel that may start early reads only old data before cudaGridDependencySynchronize.
// expect: none
constexpr int kCount = 128;

__global__ void produce(int* data) {
  cudaTriggerProgrammaticLaunchCompletion();
  data[threadIdx.x] = threadIdx.x + 1;
}

__global__ void consume(const int* weights, const int* data, int* out) {
  const int weight = weights[threadIdx.x];
  cudaGridDependencySynchronize();
  out[threadIdx.x] = weight + data[threadIdx.x];
}

int main() {
  int *weights, *data, *out, result[kCount];
  cudaMalloc(&weights, sizeof result);
  cudaMalloc(&data, sizeof result);
  cudaMalloc(&out, sizeof result);
  cudaMemset(weights, 0, sizeof result);
  cudaMemset(data, 0, sizeof result);
  cudaDeviceSynchronize();
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {1, kCount, 0, stream, &early, 1};
  produce<<<1, kCount, 0, stream>>>(data);
  cudaLaunchKernelEx(&config, consume, weights, data, out);
  cudaStreamSynchronize(stream);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  cudaStreamDestroy(stream);
  cudaFree(weights);
  cudaFree(data);
  cudaFree(out);
  for (int i = 0; i < kCount; ++i)
    if (result[i] != i + 1) return 1;
  return 0;
}
