// The launch gives the size of dynamic shared memory in elements, where bytes are wanted.
// expect: out-of-bounds
constexpr int kCount = 256;

__global__ void reverse(int* data) {
  extern __shared__ int staged[];
  const int value = data[threadIdx.x];
  staged[threadIdx.x] = value;  // fault
  __syncthreads();
  data[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

int main() {
  int* data;
  cudaMalloc(&data, kCount * sizeof(int));
  cudaMemset(data, 0, kCount * sizeof(int));
  reverse<<<1, kCount, kCount>>>(data);
  cudaDeviceSynchronize();
  cudaFree(data);
  return 0;
}
