// One stream fills a buffer and another reads it, with no event between them.
// expect: race
constexpr int kCount = 256;

__global__ void produce(int* data) {
  data[threadIdx.x] = threadIdx.x + 1;  // fault
}

__global__ void consume(const int* data, int* out) {
  out[threadIdx.x] = 3 * data[threadIdx.x];  // fault
}

int main() {
  int *data, *out;
  cudaMalloc(&data, kCount * sizeof(int));
  cudaMalloc(&out, kCount * sizeof(int));
  cudaMemset(data, 0, kCount * sizeof(int));
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  produce<<<1, kCount, 0, first>>>(data);
  consume<<<1, kCount, 0, second>>>(data, out);
  cudaDeviceSynchronize();
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
  cudaFree(data);
  cudaFree(out);
  return 0;
}
