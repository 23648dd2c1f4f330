// Shared by the cases of asynchronous copies.
#pragma once

#include "../common/case.h"

#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")

__device__ inline unsigned address(const void* shared) { return __cvta_generic_to_shared(shared); }

__device__ inline void initBarrier(uint64_t* barrier, unsigned count) {
  PTX("mbarrier.init.shared::cta.b64 [%0], %1;", "r"(address(barrier)), "r"(count));
  PTX("fence.mbarrier_init.release.cluster;");
  PTX("fence.proxy.async;");
}

__device__ inline void expectBytes(uint64_t* barrier, unsigned bytes) {
  PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", "r"(address(barrier)), "r"(bytes));
}

// False if the phase does not end.
__device__ inline bool wait(uint64_t* barrier, int parity) {
  int done = 0;
  for (int tries = 0; !done && tries < 1 << 18; ++tries) {
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.acquire.cluster.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(done)
                 : "l"(barrier), "r"(parity)
                 : "memory");
  }
  return done;
}

__device__ inline void finishStores() {
  PTX("cp.async.bulk.commit_group;");
  PTX("cp.async.bulk.wait_group 0;");
}

// Words that are also subnormal, ordinary and special floats of each width.
inline std::vector<unsigned> mixedWords(size_t count, int seed) {
  const unsigned masks[] = {~0u, ~0u, 0x807fffff, 0x80ffffff, 0x83ff83ff, 0xf, 0xfffff000, 0x80008000};
  Random random(seed);
  std::vector<unsigned> words(count);
  for (unsigned& word : words) {
    word = random.next();
    word &= masks[random.below(8)];
    if (random.below(16) == 0) word |= 0x7f800000;
  }
  return words;
}
