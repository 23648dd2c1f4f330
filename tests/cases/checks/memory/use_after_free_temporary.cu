// The pointer is taken from a temporary owner, whose destructor frees the memory before the launch.
// expect: use-after-free
constexpr int kCount = 128;

struct Zeros {
  explicit Zeros(int count) {
    cudaMalloc(&data, count * sizeof(float));
    cudaMemset(data, 0, count * sizeof(float));
  }
  ~Zeros() { cudaFree(data); }
  float* data;
};

__global__ void addBias(float* values, const float* bias) {
  values[threadIdx.x] += bias[threadIdx.x];  // fault
}

int main() {
  const Zeros values(kCount);
  const float* bias = Zeros(kCount).data;
  addBias<<<1, kCount>>>(values.data, bias);
  cudaDeviceSynchronize();
  return 0;
}
