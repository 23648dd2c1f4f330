// Tiled matrix product and transpose with ragged edges: 2D grids, static shared memory, __syncthreads and templates.
#include "../common/case.h"

constexpr int kRows = 70, kInner = 53, kColumns = 91;

template <class T, int Tile>
__global__ void multiply(const T* a, const T* b, T* c, int rows, int inner, int columns) {
  __shared__ T tileA[Tile][Tile], tileB[Tile][Tile];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.y * Tile + ty, column = blockIdx.x * Tile + tx;
  T sum = 0;
  for (int base = 0; base < inner; base += Tile) {
    tileA[ty][tx] = row < rows && base + tx < inner ? a[row * inner + base + tx] : T(0);
    tileB[ty][tx] = column < columns && base + ty < inner ? b[(base + ty) * columns + column] : T(0);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Tile; ++k) sum += tileA[ty][k] * tileB[k][tx];
    __syncthreads();
  }
  if (row < rows && column < columns) c[row * columns + column] = sum;
}

__global__ void transpose(const int* in, int* out, int rows, int columns) {
  __shared__ int tile[32][33];
  for (int y = threadIdx.y; y < 32; y += blockDim.y) {
    const int row = blockIdx.y * 32 + y, column = blockIdx.x * 32 + threadIdx.x;
    if (row < rows && column < columns) tile[y][threadIdx.x] = in[row * columns + column];
  }
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += blockDim.y) {
    const int column = blockIdx.x * 32 + y, row = blockIdx.y * 32 + threadIdx.x;
    if (row < rows && column < columns) out[column * rows + row] = tile[threadIdx.x][y];
  }
}

template <int Tile, class T>
std::vector<T> multiplyOnDevice(const std::vector<T>& a, const std::vector<T>& b) {
  DeviceArray<T> da(a), db(b), dc(kRows * kColumns);
  const dim3 grid(ceilDiv(kColumns, Tile), ceilDiv(kRows, Tile));
  multiply<T, Tile><<<grid, dim3(Tile, Tile)>>>(da, db, dc, kRows, kInner, kColumns);
  finishKernels();
  return dc.host();
}

template <class Sum, class T>
std::vector<Sum> multiplyOnHost(const std::vector<T>& a, const std::vector<T>& b) {
  std::vector<Sum> c(kRows * kColumns);
  for (int i = 0; i < kRows; ++i)
    for (int j = 0; j < kColumns; ++j)
      for (int k = 0; k < kInner; ++k) c[i * kColumns + j] += Sum(a[i * kInner + k]) * b[k * kColumns + j];
  return c;
}

int main() {
  Random random(2);
  const auto a = random.floats(kRows * kInner, -1, 1), b = random.floats(kInner * kColumns, -1, 1);
  const auto want = multiplyOnHost<double>(a, b);
  reportNear("f32.tile16", multiplyOnDevice<16>(a, b), want, 1e-5);
  const std::vector<double> wideA(a.begin(), a.end()), wideB(b.begin(), b.end());
  reportNear("f64.tile32", multiplyOnDevice<32>(wideA, wideB), want, 1e-13);

  const auto p = random.integers<int>(kRows * kInner, -999, 999), q = random.integers<int>(kInner * kColumns, -999, 999);
  const auto product = multiplyOnDevice<7>(p, q);  // 49 threads: one warp and part of another
  reportEqual("s32.tile7", product, multiplyOnHost<int>(p, q));

  DeviceArray<int> in(product), out(product.size());
  transpose<<<dim3(ceilDiv(kColumns, 32), ceilDiv(kRows, 32)), dim3(32, 8)>>>(in, out, kRows, kColumns);
  finishKernels();
  std::vector<int> transposed(product.size());
  for (int i = 0; i < kRows; ++i)
    for (int j = 0; j < kColumns; ++j) transposed[j * kRows + i] = product[i * kColumns + j];
  reportEqual("transpose", out.host(), transposed);
  return exitStatus();
}
