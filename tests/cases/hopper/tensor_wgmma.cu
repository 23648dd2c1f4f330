// A Hopper matrix product: one warp loads swizzled tiles by TMA into a ring of stages, and a warpgroup runs wgmma on them.
// nvcc: -gencode arch=compute_90a,code=[compute_90a,sm_90a] -lcuda
#include <cuda.h>
#include <cuda_fp16.h>

#include "../common/case.h"

// C = A * transpose(B). The last tiles hang over the edges of M and K, where TMA fills in zeros.
constexpr int kM = 100, kN = 32, kK = 232, kTileM = 64, kTileN = 16, kTileK = 64, kStages = 2, kSteps = ceilDiv(kK, kTileK);

struct Stage {
  alignas(1024) half a[kTileM * kTileK];
  alignas(1024) half b[kTileN * kTileK];
};

__device__ unsigned address(const void* shared) { return __cvta_generic_to_shared(shared); }

__device__ void wait(uint64_t* barrier, int parity) {
  for (int done = 0, tries = 0; !done; ++tries) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(done)
                 : "r"(address(barrier)), "r"(parity)
                 : "memory");
    if (tries > 1 << 20) __trap();
  }
}

__device__ void loadTile(half* tile, const CUtensorMap* map, int column, int row, uint64_t* barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
          address(tile)),
      "l"(map), "r"(column), "r"(row), "r"(address(barrier))
      : "memory");
}

// Rows of 128 bytes with the 128-byte swizzle; eight rows make 1024 bytes.
__device__ uint64_t describe(const half* tile) {
  return (address(tile) & 0x3ffff) >> 4 | 1ull << 16 | (1024ull >> 4) << 32 | 1ull << 62;
}

__global__ void product(const __grid_constant__ CUtensorMap mapA, const __grid_constant__ CUtensorMap mapB, float* c) {
  __shared__ Stage stages[kStages];
  __shared__ uint64_t full[kStages], empty[kStages];
  const int t = threadIdx.x, row = blockIdx.y * kTileM, column = blockIdx.x * kTileN;
  if (t < kStages) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address(&full[t])) : "memory");
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 128;" ::"r"(address(&empty[t])) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();
  if (t == 128) {
    for (int step = 0; step < kSteps; ++step) {
      const int s = step % kStages;
      if (step >= kStages) wait(&empty[s], (step / kStages - 1) % 2);
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address(&full[s])), "n"(sizeof(Stage))
                   : "memory");
      loadTile(stages[s].a, &mapA, step * kTileK, row, &full[s]);
      loadTile(stages[s].b, &mapB, step * kTileK, column, &full[s]);
    }
  } else if (t < 128) {
    float d[8] = {};
    for (int step = 0; step < kSteps; ++step) {
      const int s = step % kStages;
      wait(&full[s], step / kStages % 2);
      __syncwarp();
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int k = 0; k < kTileK; k += 16)
        asm volatile(
            "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, 0, 0;"
            : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
            : "l"(describe(stages[s].a + k)), "l"(describe(stages[s].b + k))
            : "memory");
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
      asm volatile("wgmma.wait_group.sync.aligned 0;"
                   : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
                     "+f"(d[7])::"memory");
      asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address(&empty[s])) : "memory");
    }
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int y = row + t / 32 * 16 + t % 32 / 4 + i / 2 % 2 * 8, x = column + i / 4 * 8 + t % 4 * 2 + i % 2;
      if (y < kM) c[y * kN + x] = d[i];
    }
  }
}

CUtensorMap tensorMap(half* matrix, cuuint64_t rows, cuuint32_t tileRows) {
  CUtensorMap map;
  const cuuint64_t extent[] = {kK, rows}, rowBytes[] = {kK * sizeof(half)};
  const cuuint32_t box[] = {kTileK, tileRows}, steps[] = {1, 1};
  CHECK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, extent, rowBytes, box, steps,
                               CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  return map;
}

void run(const char* label, const std::vector<float>& realA, const std::vector<float>& realB, double tolerance) {
  const std::vector<half> a(realA.begin(), realA.end()), b(realB.begin(), realB.end());
  DeviceArray<half> dA(a), dB(b);
  DeviceArray<float> c(kM * kN);
  product<<<dim3(kN / kTileN, ceilDiv(kM, kTileM)), 160>>>(tensorMap(dA, kM, kTileM), tensorMap(dB, kN, kTileN), c);
  finishKernels();
  std::vector<double> want(kM * kN);
  for (int i = 0; i < kM * kN; ++i)
    for (int k = 0; k < kK; ++k) want[i] += double(float(a[i / kN * kK + k])) * float(b[i % kN * kK + k]);
  reportNear(label, c.host(), want, tolerance);
}

int main() {
  Random random(33);
  const auto wholeA = random.integers<float>(kM * kK, -9, 9), wholeB = random.integers<float>(kN * kK, -9, 9);
  run("whole_numbers", wholeA, wholeB, 0);
  const auto realA = random.floats(kM * kK, -1, 1), realB = random.floats(kN * kK, -1, 1);
  run("reals", realA, realB, 1e-4);
  return exitStatus();
}
