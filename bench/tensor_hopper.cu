// The product of tensor.cu for halves, by the instructions that CUTLASS and Triton use. A block makes 64 by 64 results
// from tiles in shared memory. A lies in rows, and B in columns.
#include <cstdint>

constexpr int kSide = 64, kDepth = 32, kChunks = kDepth / 8;

// Pieces of 8 rows by 16 bytes, as both ldmatrix and wgmma read them.
struct Tile {
  __device__ void load(const void* matrix, int first_row, int first_k, int size) {
    for (int i = threadIdx.x; i < kSide * kChunks; i += blockDim.x) {
      const int row = i / kChunks, chunk = i % kChunks;
      rows[row / 8][chunk][row % 8] =
          static_cast<const uint4*>(matrix)[((first_row + row) * size + first_k) / 8 + chunk];
    }
  }

  __device__ unsigned address(int row, int k) const { return __cvta_generic_to_shared(&rows[row / 8][k / 8][row % 8]); }
  __device__ std::uint64_t descriptor(int k) const {
    return (address(0, k) | sizeof rows[0][0] << 16 | sizeof rows[0] << 32) >> 4;
  }

  uint4 rows[kSide / 8][kChunks][8];
};

// Each warp has 16 rows.
template <class Step>
__device__ void multiply_tiles(float* c, const void* a, const void* b, int size, Step step) {
  __shared__ __align__(128) Tile left, right;
  float sums[kSide / 2] = {};
  for (int k = 0; k < size; k += kDepth) {
    left.load(a, blockIdx.y * kSide, k, size);
    right.load(b, blockIdx.x * kSide, k, size);
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
#pragma unroll
    for (int inner = 0; inner < kDepth; inner += 16) step(left, right, inner, sums);
    __syncthreads();
  }
  const int row = blockIdx.y * kSide + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  const int column = blockIdx.x * kSide + threadIdx.x % 4 * 2;
#pragma unroll
  for (int i = 0; i < kSide / 2; ++i) c[(row + i / 2 % 2 * 8) * size + column + i / 4 * 8 + i % 2] = sums[i];
}

__device__ uint4 load_matrices(unsigned address) {
  uint4 words;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "r"(address)
               : "memory");
  return words;
}

#define FOUR_SUMS(first) "+f"((first)[0]), "+f"((first)[1]), "+f"((first)[2]), "+f"((first)[3])

__device__ void mma(float* sums, uint4 a, unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : FOUR_SUMS(sums)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

__global__ void tensor_mma(float* c, const void* a, const void* b, int size) {
  multiply_tiles(c, a, b, size, [](const Tile& left, const Tile& right, int k, float* sums) {
    const int lane = threadIdx.x % 32;
    const uint4 rows = load_matrices(left.address(threadIdx.x / 32 * 16 + lane % 16, k + lane / 16 * 8));
#pragma unroll
    for (int column = 0; column < kSide; column += 16) {
      const uint4 columns = load_matrices(right.address(column + lane / 16 * 8 + lane % 8, k + lane / 8 % 2 * 8));
      mma(sums + column / 2, rows, columns.x, columns.y);
      mma(sums + column / 2 + 4, rows, columns.z, columns.w);
    }
  });
}

__global__ void tensor_wgmma(float* c, const void* a, const void* b, int size) {
  multiply_tiles(c, a, b, size, [](const Tile& left, const Tile& right, int k, float* sums) {
    asm volatile(
        "wgmma.fence.sync.aligned;\n"
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, "
        "%13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, %32, %33, "
        "1, 1, 1, 0, 0;\n"
        "wgmma.commit_group.sync.aligned;\n"
        "wgmma.wait_group.sync.aligned 0;"
        : FOUR_SUMS(sums), FOUR_SUMS(sums + 4), FOUR_SUMS(sums + 8), FOUR_SUMS(sums + 12), FOUR_SUMS(sums + 16),
          FOUR_SUMS(sums + 20), FOUR_SUMS(sums + 24), FOUR_SUMS(sums + 28)
        : "l"(left.descriptor(k)), "l"(right.descriptor(k))
        : "memory");
  });
}
