// The program of h100/parity_sample.twc: fast math, a reduction, a constant table and pointers in a buffer.
// nvcc -arch=sm_90 -cudart shared --use_fast_math parity_sample.cu
constexpr int kCount = 256;

__constant__ float weights[4] = {0.1F, 0.7F, -1.3F, 2.9F};

__global__ void waves(float* y) {
  const float x = (threadIdx.x + 1) * weights[threadIdx.x % 4];
  y[threadIdx.x] = sinf(x) * cosf(x / 3) + tanhf(x / 99) - logf(x * x) * rsqrtf(1 + x * x);
}

__global__ void softmax(const float* x, float* y) {
  __shared__ float sums[kCount / 32];
  float sum = expf(x[threadIdx.x]);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  sums[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = 0;
  for (const float part : sums) sum += part;
  y[threadIdx.x] = expf(x[threadIdx.x]) / sum;
}

__global__ void combine(float* const* rows, double* z) {
  z[threadIdx.x] = hypot(double{rows[0][threadIdx.x]}, double{rows[1][threadIdx.x]});
}

int main() {
  float *rows[2], **table;
  double* z;
  for (float*& row : rows) cudaMalloc(&row, kCount * sizeof(float));
  cudaMallocManaged(&z, kCount * sizeof(double));
  cudaMalloc(&table, sizeof rows);
  cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice);
  waves<<<1, kCount>>>(rows[0]);
  softmax<<<1, kCount>>>(rows[0], rows[1]);
  combine<<<1, kCount>>>(table, z);
  return cudaDeviceSynchronize();
}
