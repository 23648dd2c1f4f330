// Block barriers that not every thread reaches, or not at the same place. A thread that has exited is not awaited.
#include "../common/forms.h"

#define THREADS(label) Form(Exact, label).launch(3, 160)

// The threads below `staying` trade values.
static __device__ u32 trade(u32 x, u32 staying) {
  __shared__ u32 slots[160];
  slots[threadIdx.x] = x;
  __syncthreads();
  x = stir(x, slots[x % staying]);
  __syncthreads();
  return x;
}

CASE(THREADS("exit/whole-warps").in(I32).out(I32)) {
  const u32 staying = 32 * (blockIdx.x + 1);
  if (threadIdx.x >= staying) return;
  out[0] = trade(in[0], staying);
}
CASE(THREADS("exit/ragged-tail").in(I32).out(I32)) {
  const u32 staying = 1 + 50 * blockIdx.x;
  if (threadIdx.x >= staying) return;
  out[0] = trade(in[0], staying);
}
CASE(THREADS("exit/scattered").in(I32).in(FLAG).out(I32, 2)) {
  __shared__ u32 slots[160];
  slots[threadIdx.x] = in[0];
  __syncthreads();
  if (in[1] || threadIdx.x == 0) return;
  const u32 x = slots[in[0] % 160];
  out[1] = __syncthreads_count(x & 1);
  slots[threadIdx.x] = ~x;
  __syncthreads();
  out[0] = slots[159 - threadIdx.x];
}
CASE(THREADS("exit/round-by-round").in(I32).out(I32)) {
  u32 x = in[0];
  for (u32 staying = 160; staying; staying = staying * 2 / 3) {
    if (threadIdx.x >= staying) return;
    out[0] = x = trade(x, staying);
  }
}

// The number of rounds comes from the data, and a private array lives across them.
CASE(THREADS("loop/until-agreed").in(I32).out(I32, 2)) {
  u32 history[5] = {}, x = in[0], rounds = 0;
  bool settled = false;
  do {
    x = trade(x + history[x % 5] + rounds, 160);
    history[rounds++ % 5] = x;
    settled |= x >> 30 == 0;
  } while (!__syncthreads_and(settled || rounds == 40));
  out[0] = history[x % 5], out[1] = rounds;
}

// Without '.aligned', threads may meet at one barrier from different instructions.
#define TWO_PLACES(label, condition)                          \
  CASE(THREADS(label).in(I32).in(FLAG).out(I32)) {            \
    __shared__ u32 slots[160];                                \
    if (condition) {                                          \
      slots[threadIdx.x] = in[0];                             \
      asm volatile("barrier.sync 1; // first" ::: "memory");  \
      out[0] = slots[in[0] % 160];                            \
    } else {                                                  \
      slots[threadIdx.x] = __brev(in[0]);                     \
      asm volatile("barrier.sync 1; // second" ::: "memory"); \
      out[0] = slots[159 - threadIdx.x] / 3;                  \
    }                                                         \
  }
TWO_PLACES("two-places/by-warp", warp() % 2)
TWO_PLACES("two-places/by-lane", in[1])

// One warp runs a loop of its own, and meets the others' straight code at each barrier.
CASE(THREADS("two-places/loop-and-line").in(I32).out(I32)) {
  __shared__ u32 rows[3][32];
  const auto meet = [] { asm volatile("barrier.sync 0;" ::: "memory"); };
  u32 x = in[0];
  if (warp() == 3) {
#pragma unroll 1
    for (int i = 0; i < 3; i++) rows[i][lane()] = x = stir(x, i), meet();
  } else {
    meet(), x += rows[0][x % 32];
    meet(), x ^= rows[1][x % 32];
    meet(), x *= rows[2][x % 32] | 1;
  }
  out[0] = x;
}
