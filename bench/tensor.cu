#include <mma.h>

namespace wmma = nvcuda::wmma;

constexpr int kTiles = 2;

// Each warp makes two by two tiles of results. A lies in rows, and B in columns.
template <class Input, class Tag, class Sum, int Side, int Depth>
__device__ void multiply(Sum* c, const void* rows, const void* columns, int size) {
  const Input *a = static_cast<const Input*>(rows), *b = static_cast<const Input*>(columns);
  const int row = (blockIdx.y * blockDim.y + threadIdx.y) * kTiles * Side, column = blockIdx.x * kTiles * Side;
  wmma::fragment<wmma::matrix_a, Side, Side, Depth, Tag, wmma::row_major> left[kTiles];
  wmma::fragment<wmma::matrix_b, Side, Side, Depth, Tag, wmma::col_major> right[kTiles];
  wmma::fragment<wmma::accumulator, Side, Side, Depth, Sum> sums[kTiles * kTiles];
  for (auto& sum : sums) wmma::fill_fragment(sum, 0);
#pragma unroll 1
  for (int k = 0; k < size; k += Depth) {
    for (int i = 0; i < kTiles; ++i) {
      wmma::load_matrix_sync(left[i], a + (row + i * Side) * size + k, size);
      wmma::load_matrix_sync(right[i], b + (column + i * Side) * size + k, size);
    }
    for (int i = 0; i < kTiles * kTiles; ++i) wmma::mma_sync(sums[i], left[i / kTiles], right[i % kTiles], sums[i]);
  }
  for (int i = 0; i < kTiles * kTiles; ++i) {
    Sum* corner = c + (row + i / kTiles * Side) * size + column + i % kTiles * Side;
    wmma::store_matrix_sync(corner, sums[i], size, wmma::mem_row_major);
  }
}

__global__ void tensor_f16(float* c, const void* a, const void* b, int size) {
  multiply<half, half, float, 16, 16>(c, a, b, size);
}

__global__ void tensor_bf16(float* c, const void* a, const void* b, int size) {
  multiply<nv_bfloat16, nv_bfloat16, float, 16, 16>(c, a, b, size);
}

__global__ void tensor_tf32(float* c, const void* a, const void* b, int size) {
  multiply<float, wmma::precision::tf32, float, 16, 8>(c, a, b, size);
}

__global__ void tensor_s8(int* c, const void* a, const void* b, int size) {
  multiply<signed char, signed char, int, 16, 16>(c, a, b, size);
}

__global__ void tensor_f64(double* c, const void* a, const void* b, int size) {
  multiply<double, double, double, 8, 4>(c, a, b, size);
}
