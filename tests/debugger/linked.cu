__device__ int square(int value);

__global__ void squares(int* out) {
  const int own = threadIdx.x + 3;
  out[threadIdx.x] = square(own);  // @squares
}

int main() {
  int* out = nullptr;
  cudaMalloc(&out, 4 * sizeof(int));
  squares<<<1, 4>>>(out);
  return cudaDeviceSynchronize();
}
