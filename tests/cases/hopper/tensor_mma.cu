// One matrix product on tensor cores, several ways: wmma in four types, and mma.sync fed by cp.async and ldmatrix.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "../common/case.h"

namespace wmma = nvcuda::wmma;

// C = A * transpose(B), with A of kM by kK and B of kN by kK.
constexpr int kM = 64, kN = 48, kK = 64;

template <class Stored, class Element, class Sum, int Depth>
__global__ void wmmaProduct(const Stored* a, const Stored* b, Sum* c) {
  const int row = threadIdx.x / 32 * 16, column = blockIdx.x * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, Depth, Element, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, Depth, Element, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, Depth, Sum> sum;
  wmma::fill_fragment(sum, Sum(0));
  for (int k = 0; k < kK; k += Depth) {
    wmma::load_matrix_sync(left, a + row * kK + k, kK);
    wmma::load_matrix_sync(right, b + column * kK + k, kK);
    if constexpr (Depth == 8) {
      for (float& value : left.x) value = wmma::__float_to_tf32(value);
      for (float& value : right.x) value = wmma::__float_to_tf32(value);
    }
    wmma::mma_sync(sum, left, right, sum);
  }
  wmma::store_matrix_sync(c + row * kN + column, sum, kN, wmma::mem_row_major);
}

__device__ unsigned sharedAddress(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void copyAsync(half* shared, const half* global) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(shared)), "l"(global) : "memory");
}

// A block makes 64 by 16 of C from two stages of 16 columns of A and B.
__global__ void mmaProduct(const half* a, const half* b, float* c) {
  __shared__ alignas(16) half tileA[2][kM][24], tileB[2][16][24];
  const int t = threadIdx.x, lane = t % 32, row = t / 32 * 16, column = blockIdx.x * 16;
  const auto fetch = [&](int step) {
    if (step < kK / 16) {
      copyAsync(&tileA[step % 2][t / 2][t % 2 * 8], a + t / 2 * kK + step * 16 + t % 2 * 8);
      if (t < 32) copyAsync(&tileB[step % 2][t / 2][t % 2 * 8], b + (column + t / 2) * kK + step * 16 + t % 2 * 8);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  };
  float sum[2][4] = {};
  fetch(0);
  for (int step = 0; step < kK / 16; ++step) {
    fetch(step + 1);
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    unsigned left[4], right[2];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(left[0]), "=r"(left[1]), "=r"(left[2]), "=r"(left[3])
                 : "r"(sharedAddress(&tileA[step % 2][row + lane % 16][lane / 16 * 8]))
                 : "memory");
#pragma unroll
    for (int n = 0; n < 2; ++n) {
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                   : "=r"(right[0]), "=r"(right[1])
                   : "r"(sharedAddress(&tileB[step % 2][n * 8 + lane % 8][lane / 8 % 2 * 8]))
                   : "memory");
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(sum[n][0]), "+f"(sum[n][1]), "+f"(sum[n][2]), "+f"(sum[n][3])
          : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));
    }
    __syncthreads();
  }
  for (int n = 0; n < 2; ++n)
    for (int i = 0; i < 4; ++i) c[(row + lane / 4 + i / 2 * 8) * kN + column + n * 8 + lane % 4 * 2 + i % 2] = sum[n][i];
}

template <class Stored, class Sum>
void run(const char* label, void (*kernel)(const Stored*, const Stored*, Sum*), float range, double tolerance) {
  Random random(31);
  const auto realA = random.floats(kM * kK, -range, range), realB = random.floats(kN * kK, -range, range);
  const std::vector<Stored> a(realA.begin(), realA.end()), b(realB.begin(), realB.end());
  DeviceArray<Stored> dA(a), dB(b);
  DeviceArray<Sum> c(kM * kN);
  kernel<<<kN / 16, kM / 16 * 32>>>(dA, dB, c);
  finishKernels();
  std::vector<double> want(kM * kN);
  for (int i = 0; i < kM * kN; ++i)
    for (int k = 0; k < kK; ++k) want[i] += double(float(a[i / kN * kK + k])) * float(b[i % kN * kK + k]);
  reportNear(label, c.host(), want, tolerance);
}

int main() {
  run("wmma.f16", wmmaProduct<half, half, float, 16>, 1, 1e-5);
  run("wmma.bf16", wmmaProduct<nv_bfloat16, nv_bfloat16, float, 16>, 1, 1e-5);
  run("wmma.tf32", wmmaProduct<float, wmma::precision::tf32, float, 8>, 1, 1e-2);
  run("wmma.s8", wmmaProduct<signed char, signed char, int, 16>, 127, 0);
  run("mma.f16", mmaProduct, 1, 1e-5);
  return exitStatus();
}
