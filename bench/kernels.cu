constexpr int kTile = 16;

__global__ void nothing() {}

__global__ void saxpy(float* y, const float* x, float a, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] = __fmaf_rn(a, x[i], y[i]);
}

// `size` is a multiple of the tile.
__global__ void matmul(float* c, const float* a, const float* b, int size) {
  __shared__ float a_tile[kTile][kTile], b_tile[kTile][kTile];
  const int row = blockIdx.y * kTile + threadIdx.y;
  const int column = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < size; start += kTile) {
    a_tile[threadIdx.y][threadIdx.x] = a[row * size + start + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * size + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum = __fmaf_rn(a_tile[threadIdx.y][k], b_tile[k][threadIdx.x], sum);
    __syncthreads();
  }
  c[row * size + column] = sum;
}

// Neighbouring threads leave the loop at different times.
__global__ void collatz(unsigned* steps) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned taken = 0;
  for (unsigned n = i + 1; n != 1; ++taken) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  steps[i] = taken;
}
