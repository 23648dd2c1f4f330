// Five everyday kernels, whose counters mix the patterns of patterns.cu. No count depends on the order of threads.
#include "../common/case.h"

constexpr int kSide = 200, kTile = 16, kBins = 64, kThreads = 256, kCount = kSide * kSide;

// The tile has no padding, so reading a column conflicts.
extern "C" __global__ void transpose(const float* in, float* out, int side) {
  __shared__ float tile[32][32];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int row = 0; row < 32; row += 8) {
    if (x < side && y + row < side) tile[threadIdx.y + row][threadIdx.x] = in[(y + row) * side + x];
  }
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
  for (int row = 0; row < 32; row += 8) {
    if (x < side && y + row < side) out[(y + row) * side + x] = tile[threadIdx.x][threadIdx.y + row];
  }
}

extern "C" __global__ void matmul(const float* a, const float* b, float* c, int side) {
  __shared__ float left[kTile][kTile], right[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * kTile + y, column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int start = 0; start < side; start += kTile) {
    left[y][x] = row < side && start + x < side ? a[row * side + start + x] : 0;
    right[y][x] = column < side && start + y < side ? b[(start + y) * side + column] : 0;
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (row < side && column < side) c[row * side + column] = sum;
}

// The classic second step of NVIDIA's reduction, whose strided indices conflict.
extern "C" __global__ void reduce(const float* in, float* sums, int count) {
  __shared__ float partial[kThreads];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  partial[threadIdx.x] = i < count ? in[i] : 0;
  __syncthreads();
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    const unsigned at = 2 * step * threadIdx.x;
    if (at < blockDim.x) partial[at] += partial[at + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

extern "C" __global__ void histogram(const int* values, const int* weights, int* bins, int count) {
  __shared__ int own[kBins];
  if (threadIdx.x < kBins) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    atomicAdd(&own[values[i] % kBins], weights[i]);
  __syncthreads();
  if (threadIdx.x < kBins) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

// One thread for each row of a CSR matrix.
extern "C" __global__ void spmv(const int* starts, const int* columns, const float* values, const float* x, float* y, int rows) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  const int end = starts[row + 1];
  for (int at = starts[row]; at < end; ++at)
    sum += values[at] * x[columns[at]];
  y[row] = sum;
}

int main() {
  constexpr int kRows = 3000, kBlocks = ceilDiv(kCount, kThreads);
  Random random(302);
  // Small integers, so that every sum is exact.
  const auto a = random.integers<float>(kCount, -4, 4), b = random.integers<float>(kCount, -4, 4);
  const auto picks = random.integers<int>(kCount, 0, kRows - 1), weights = random.integers<int>(kCount, 1, 9);
  std::vector<int> starts = {0};
  for (int row = 0; row < kRows; ++row) starts.push_back(starts.back() + random.below(13));

  DeviceArray<float> on_a(a), on_b(b), transposed(kCount), product(kCount), sums(kBlocks), y(kRows);
  DeviceArray<int> on_picks(picks), on_weights(weights), on_starts(starts), bins(std::vector<int>(kBins, 0));
  transpose<<<dim3(ceilDiv(kSide, 32), ceilDiv(kSide, 32)), dim3(32, 8)>>>(on_a, transposed, kSide);
  matmul<<<dim3(ceilDiv(kSide, kTile), ceilDiv(kSide, kTile)), dim3(kTile, kTile)>>>(on_a, on_b, product, kSide);
  reduce<<<kBlocks, kThreads>>>(on_a, sums, kCount);
  histogram<<<8, kThreads>>>(on_picks, on_weights, bins, kCount);
  spmv<<<ceilDiv(kRows, kThreads), kThreads>>>(on_starts, on_picks, on_a, on_b, y, kRows);
  finishKernels();

  std::vector<float> want_transposed(kCount), want_product(kCount), want_sums(kBlocks), want_y(kRows);
  std::vector<int> want_bins(kBins);
  for (int i = 0; i < kCount; ++i) {
    const int row = i / kSide, column = i % kSide;
    want_transposed[column * kSide + row] = a[i];
    for (int k = 0; k < kSide; ++k) want_product[i] += a[row * kSide + k] * b[k * kSide + column];
    want_sums[i / kThreads] += a[i];
    want_bins[picks[i] % kBins] += weights[i];
  }
  for (int row = 0; row < kRows; ++row) {
    for (int at = starts[row]; at < starts[row + 1]; ++at) want_y[row] += a[at] * b[picks[at]];
  }
  reportEqual("transpose", transposed.host(), want_transposed);
  reportEqual("matmul", product.host(), want_product);
  reportEqual("reduce", sums.host(), want_sums);
  reportEqual("histogram", bins.host(), want_bins);
  reportEqual("spmv", y.host(), want_y);
  return exitStatus();
}
