// cp.async, mbarriers, bulk copies and their reductions, within a block and across a cluster.
// nvcc: -gencode arch=compute_90a,code=[compute_90a,sm_90a]
#include <cooperative_groups.h>

#include "async.h"

constexpr int kThreads = 64, kWords = 4 * kThreads, kBytes = 4 * kWords;

__global__ void groups(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned tile[4][kWords];
  __shared__ uint64_t barrier;
  const int t = threadIdx.x;
  for (int i = t; i < 4 * kWords; i += kThreads) tile[i / kWords][i % kWords] = i;
  if (t == 0) initBarrier(&barrier, 2 * kThreads);
  __syncthreads();
  PTX("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;", "r"(address(&tile[0][4 * t])), "l"(in + 4 * t),
      "r"(t % 17));
  PTX("cp.async.commit_group;");
  PTX("{ .reg .pred p; setp.eq.u32 p, %2, 0; cp.async.ca.shared.global [%0], [%1+8], 8, p; }",
      "r"(address(&tile[1][4 * t])), "l"(in + 2 * t), "r"(t % 3));
  PTX("cp.async.commit_group;");
  PTX("cp.async.wait_group 1;");
  out[t] = tile[0][4 * t];
  PTX("cp.async.wait_all;");
  PTX("cp.async.ca.shared.global [%0], [%1], 4;", "r"(address(&tile[2][t])), "l"(in + 3 * t));
  PTX("cp.async.mbarrier.arrive.shared.b64 [%0];", "r"(address(&barrier)));
  PTX("cp.async.ca.shared.global [%0], [%1], 4;", "r"(address(&tile[3][t])), "l"(in + 2 * t));
  PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", "r"(address(&barrier)));
  PTX("mbarrier.arrive.b64 _, [%0];", "l"(&barrier));
  out[kThreads + t] = wait(&barrier, 0);
  for (int i = t; i < 4 * kWords; i += kThreads) out[kWords + i] = tile[3 - i / kWords][kWords - 1 - i % kWords];
}

#define ARRIVE(form, ...) asm volatile("mbarrier." form : "=l"(token) : "r"(at) : "memory")

__global__ void phases(const unsigned*, unsigned* out) {
  __shared__ uint64_t barrier;
  if (threadIdx.x != 0) return;
  const unsigned at = address(&barrier);
  uint64_t token;
  const auto test = [&] {
    asm volatile("{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(*out++)
                 : "r"(at), "l"(token)
                 : "memory");
  };
  const auto count = [&] { asm volatile("mbarrier.pending_count.b64 %0, %1;" : "=r"(*out++) : "l"(token)); };
  initBarrier(&barrier, 9);
  ARRIVE("arrive.noComplete.shared.b64 %0, [%1], 2;"); count(); test();
  ARRIVE("arrive_drop.noComplete.shared.b64 %0, [%1], 3;"); count(); test();
  ARRIVE("arrive_drop.expect_tx.shared.b64 %0, [%1], 32;"); test();
  PTX("mbarrier.expect_tx.shared.b64 [%0], 16;", "r"(at));
  ARRIVE("arrive.shared.b64 %0, [%1], 3;"); test();
  PTX("mbarrier.complete_tx.shared.b64 [%0], 40;", "r"(at));
  test();
  PTX("mbarrier.complete_tx.shared.b64 [%0], 8;", "r"(at));
  test();
  ARRIVE("arrive.noComplete.shared.b64 %0, [%1], 1;"); count(); test();
  ARRIVE("arrive.shared.b64 %0, [%1], 4;"); test();
  PTX("mbarrier.inval.shared.b64 [%0];", "r"(at));
}

#define REDUCE(form) \
  PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group." form " [%0], [%1], 1024;", "l"(out += kWords), "r"(at))

__global__ void reductions(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned tile[kWords];
  __shared__ uint64_t barrier;
  if (threadIdx.x != 0) return;
  const unsigned at = address(tile);
  initBarrier(&barrier, 1);
  PTX("cp.async.bulk.prefetch.L2.global [%0], 1024;", "l"(in));
  PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 1024, [%2];", "r"(at), "l"(in),
      "r"(address(&barrier)));
  expectBytes(&barrier, kBytes);
  wait(&barrier, 0);
  PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1+16], 48;", "l"(out), "r"(at));
  REDUCE("add.u32"); REDUCE("add.u64"); REDUCE("add.f32"); REDUCE("add.f64"); REDUCE("add.noftz.f16");
  REDUCE("add.noftz.bf16"); REDUCE("min.s32"); REDUCE("max.u32"); REDUCE("min.u64"); REDUCE("max.s64");
  REDUCE("min.f16"); REDUCE("max.bf16"); REDUCE("inc.u32"); REDUCE("dec.u32"); REDUCE("and.b32");
  REDUCE("or.b64"); REDUCE("xor.b32");
  finishStores();
}

__device__ unsigned inRank(const void* shared, unsigned rank) {
  unsigned mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address(shared)), "r"(rank));
  return mapped;
}

#define TRACKED ".mbarrier::complete_tx::bytes"

__global__ void __cluster_dims__(4) ring(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned tile[6][kWords];
  __shared__ uint64_t barrier;
  const auto cluster = cooperative_groups::this_cluster();
  const unsigned t = threadIdx.x, rank = cluster.block_rank(), next = (rank + 1) % 4, there = inRank(&barrier, next);
  for (int i = t; i < 6 * kWords; i += kThreads) tile[i / kWords][i % kWords] = in[i + 7 * rank];
  if (t == 0) initBarrier(&barrier, 2);
  PTX("fence.proxy.async.shared::cta;");
  cluster.sync();
  if (t == 0) {
    expectBytes(&barrier, (rank == 2 ? 3 : 4) * kBytes + 8 * kThreads);
    if (rank == 1)
      PTX("cp.async.bulk.shared::cluster.global" TRACKED ".multicast::cluster [%0], [%1], 1024, [%2], %3;",
          "r"(address(tile[1])), "l"(in), "r"(address(&barrier)), "h"(uint16_t{0b1011}));
    PTX("cp.async.bulk.shared::cluster.shared::cta" TRACKED " [%0], [%1], 1024, [%2];", "r"(inRank(tile[2], next)),
        "r"(address(tile[0])), "r"(there));
    PTX("cp.reduce.async.bulk.shared::cluster.shared::cta" TRACKED ".min.s32 [%0], [%1], 1024, [%2];",
        "r"(inRank(tile[3], next)), "r"(address(tile[0])), "r"(there));
    PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];", "r"(there));
  }
  PTX("st.async.shared::cluster" TRACKED ".v4.b32 [%0], {%1, %2, %2, %1}, [%3];", "r"(inRank(&tile[4][4 * t], next)),
      "r"(t), "r"(rank), "r"(there));
  PTX("st.async.shared::cluster" TRACKED ".f32 [%0], %1, [%2];", "r"(inRank(&tile[5][8 + t], next)), "f"(0.5f * t),
      "r"(there));
  PTX("red.async.relaxed.cluster.shared::cluster" TRACKED ".add.u32 [%0], %1, [%2];",
      "r"(inRank(&tile[5][t % 8], next)), "r"(t), "r"(there));
  out += 7 * kWords * rank;
  out[t] = wait(&barrier, 0);
  for (int i = t; i < 6 * kWords; i += kThreads) out[kWords + i] = tile[i / kWords][i % kWords];
  cluster.sync();
}

void run(const std::string& label, void (*kernel)(const unsigned*, unsigned*), int blocks, int rows) {
  DeviceArray<unsigned> in(mixedWords(8 * kWords, 1)), out(mixedWords(rows * kWords, 2));
  kernel<<<blocks, kThreads>>>(in, out);
  finishKernels();
  for (int row = 0; row < rows; ++row) printHash(label + std::to_string(row), download(out + row * kWords, kWords));
}

int main() {
  run("groups", groups, 1, 5);
  run("phases", phases, 1, 1);
  run("reductions", reductions, 1, 18);
  run("ring", ring, 4, 28);
}
