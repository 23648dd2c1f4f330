// A view outlives its buffer. On a GPU the next allocation of that size gets the same address, which hides the bug.
// expect: use-after-free
constexpr int kCount = 256;
constexpr size_t kBytes = kCount * sizeof(int);

struct View {
  const int* data;
  int count;
};

__global__ void doubled(View in, int* out) {
  if (threadIdx.x >= in.count) return;
  const int value = in.data[threadIdx.x];  // fault
  out[threadIdx.x] = 2 * value;
}

int main() {
  int *input, *output;
  cudaMalloc(&input, kBytes);
  cudaMemset(input, 1, kBytes);
  const View view{input, kCount};
  cudaFree(input);
  cudaMalloc(&output, kBytes);
  cudaMemset(output, 0, kBytes);
  doubled<<<1, kCount>>>(view, output);
  cudaDeviceSynchronize();
  cudaFree(output);
  return 0;
}
