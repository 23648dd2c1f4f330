// nvcc -arch=sm_80 -cudart shared program.cu && twinwarp run --backend sim --record program.twc -- ./a.out
__constant__ int offset = 7;
__device__ int calls;

__global__ void scale(int* const* rows, int factor) {
  rows[1][threadIdx.x] = rows[0][threadIdx.x] * factor + offset;
  if (threadIdx.x == 0) ++calls;
}

__global__ void add_up(const int* values, float* total) {
  extern __shared__ float parts[];
  parts[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  atomicAdd(total, parts[63 - threadIdx.x]);
}

__global__ void count_multiprocessors(int* count) { asm("mov.u32 %0, %%nsmid;" : "=r"(*count)); }

int main() {
  int *rows[2], **table;
  float* total;
  cudaMallocManaged(&rows[0], 256);
  cudaMalloc(&rows[1], 10000);
  cudaMalloc(&table, sizeof rows);
  cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice);
  for (int i = 0; i < 64; ++i) rows[0][i] = i;
  scale<<<1, 64>>>(table, 3);
  cudaFree(table);
  cudaMalloc(&total, sizeof(float));
  cudaMemset(total, 0, sizeof(float));
  add_up<<<1, 64, 256>>>(rows[1], total);
  count_multiprocessors<<<1, 1>>>(rows[1]);
  return cudaDeviceSynchronize();
}
