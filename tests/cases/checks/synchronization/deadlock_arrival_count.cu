// A hand-made grid barrier counts one arrival per block, but waits for one per thread. Hangs a GPU.
// expect: deadlock
constexpr int kBlocks = 2, kBlock = 64, kCount = kBlocks * kBlock;

__device__ unsigned arrived = 0;

__global__ void mirror(int* scratch, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  scratch[i] = i;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(&arrived, 1);
    while (atomicAdd(&arrived, 0) < gridDim.x * blockDim.x) continue;  // fault
    __threadfence();
  }
  __syncthreads();  // fault
  out[i] = scratch[kCount - 1 - i];
}

int main() {
  int *scratch, *out;
  cudaMalloc(&scratch, kCount * sizeof(int));
  cudaMalloc(&out, kCount * sizeof(int));
  mirror<<<kBlocks, kBlock>>>(scratch, out);
  cudaDeviceSynchronize();
  cudaFree(scratch);
  cudaFree(out);
  return 0;
}
