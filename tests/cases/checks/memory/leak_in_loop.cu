// Every step allocates a new buffer, and only the last one is freed.
// expect: leak
constexpr int kCount = 128;

__global__ void fill(int* frame, int step) { frame[threadIdx.x] = step; }

int main() {
  int* frame = nullptr;
  for (int step = 0; step < 3; ++step) {
    cudaMalloc(&frame, kCount * sizeof(int));  // fault
    fill<<<1, kCount>>>(frame, step);
  }
  cudaDeviceSynchronize();
  cudaFree(frame);
  return 0;
}
