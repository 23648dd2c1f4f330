// Divergent control flow: loops of unequal length, irreducible graphs, jump tables, and lanes that are switched off.
#include "../common/forms.h"

#define THREADS(label) Form(Exact, label).launch(4, 128)

// The counter is the same in all lanes inside the loop, and differs once they have left it.
CASE(THREADS("loop/value-at-exit").in(I32).out(I32, 2)) {
  u32 x = in[0], trips = 0, uniform = blockIdx.x;
#pragma unroll 1
  do x = stir(x, ++trips), uniform = stir(uniform, trips);
  while (x >> 8 & 7);
  out[0] = trips, out[1] = __shfl_xor_sync(kAllLanes, uniform, 1);
}

CASE(THREADS("loop/nested-exits").in(I32, 2).out(I32, 2)) {
  u32 x = in[0];
  for (u32 i = 0; i < in[1] % 9; i++) {
    for (u32 j = i; j < 12; j++) {
      x = stir(x, j);
      if (x % 5 == 0) continue;
      if (x % 7 == 1) break;
      if (x % 11 == 2) goto next;
      if (x % 53 == 3) goto done;
      if (x % 97 == 4) return;
      out[1] += j;
    }
    x ^= i << 20;
  next:;
  }
  x = ~x;
done:
  out[0] = x;
}

// The lanes still in the loop trade values through shared memory.
CASE(THREADS("loop/syncwarp").in(I32, 2).out(I32)) {
  __shared__ u32 slots[4][32];
  u32 x = in[0], left = in[1] % 13;
  for (u32 mask = __ballot_sync(kAllLanes, left); left; mask = __ballot_sync(mask, --left)) {
    slots[warp()][lane()] = x;
    __syncwarp(mask);
    const u32 above = mask >> lane() >> 1;
    x = stir(x, slots[warp()][above ? lane() + __ffs(above) : __ffs(mask) - 1]);
    __syncwarp(mask);
  }
  __syncwarp();
  out[0] = x + __reduce_xor_sync(kAllLanes, x);
}

// Two blocks that jump to each other, entered at either.
CASE(THREADS("irreducible/two-entries").in(I32, 2).out(I32, 2)) {
  u32 x = in[0], left = 1 + in[1] % 20;
  asm volatile(
      "{.reg .pred p; setp.lt.s32 p, %0, 0; @p bra second;"
      "first: mad.lo.u32 %0, %0, 0x01000193, 7; sub.u32 %1, %1, 1; setp.eq.u32 p, %1, 0; @p bra done;"
      "second: shf.l.wrap.b32 %0, %0, %0, 11; setp.lt.u32 p, %0, 0x10000000; @!p bra first;"
      "done:}"
      : "+r"(x), "+r"(left));
  out[0] = __shfl_down_sync(kAllLanes, x, 3), out[1] = left;
}

// Three blocks that all reach one another, inside an ordinary loop.
CASE(THREADS("irreducible/triangle").in(I32).out(I32, 3)) {
  u32 x = in[0];
#pragma unroll 1
  for (int round = 0; round < 3; round++) {
    int fuel = 4 + x % 16;
    if (x & 16) goto b;
    if (x & 32) goto c;
  a:
    x = stir(x, 1);
    if (--fuel <= 0) goto rest;
    if (x & 0x100) goto c;
  b:
    x = x * 5 + (x >> 9);
    if (--fuel <= 0) goto rest;
    if (x & 0x200) goto a;
  c:
    x = __brev(x) + fuel--;
    if (x & 0x400) goto a;
    goto b;
  rest:
    out[round] = x;
  }
}

// A table with a repeated target, and targets that fall into the next.
#define JUMP_TABLE(label, instruction, index)                                                 \
  CASE(THREADS(label).in(I32, 2).out(I32)) {                                                  \
    u32 x = in[0];                                                                            \
    asm volatile("{table: .branchtargets t0, t1, t2, t1, done, t3;" instruction " %1, table;" \
                 "t0: add.u32 %0, %0, 1000;"                                                  \
                 "t1: mul.lo.u32 %0, %0, 77; bra done;"                                       \
                 "t2: brev.b32 %0, %0;"                                                       \
                 "t3: not.b32 %0, %0;"                                                        \
                 "done:}" : "+r"(x) : "r"(u32((index) % 6)));                                 \
    out[0] = x;                                                                               \
  }
JUMP_TABLE("switch/brx.idx", "brx.idx", in[1])
JUMP_TABLE("switch/brx.idx.uni", "brx.idx.uni", thread_in_grid() / 32)

CASE(THREADS("switch/dense").in(I32).out(I32, 2)) {
  u32 x = in[0];
#pragma unroll 1
  for (u32 step = 0; step < 24; step++) {
    switch (x >> 7 & 15) {
      case 0: x += 0x9e37; [[fallthrough]];
      case 1: x ^= x << 5; break;
      case 2: x = __byte_perm(x, step, 0x1432); break;
      case 3: out[1] += x; [[fallthrough]];
      case 4: x = x / (step + 3) * 4099; break;
      case 5: x = ~x; continue;
      case 6: while (x % 4) x = x * 5 + 1; break;
      case 7:
      case 9: x = __umulhi(x, 0xdeadbeef); break;
      case 10: step += 2; break;
      case 11: x -= __popc(x) << 12; break;
      default: x = __brev(x);
    }
    x = stir(x, step);
  }
  out[0] = x;
}

CASE(THREADS("switch/sparse").in(I64).out(I64)) {
  switch (s64(in[0]) >> (lane() % 4 * 20)) {
    case -8: out[0] = in[0] * 3; break;
    case -1: out[0] = __clzll(~in[0]); break;
    case 0: out[0] = in[0] + 10; [[fallthrough]];
    case 7: out[0] ^= 0xff00; break;
    case 0x7fffffffffffffff: out[0] = 5; break;
    default: out[0] = in[0] % 1001;
  }
}

// Lanes that skip an operation hold a wild pointer or a zero divisor; one branch is taken by none.
CASE(THREADS("inactive/unsafe-operands").in(I32, 2).in(FLAG).out(I32, 3)) {
  const u64* source = in[2] ? in : reinterpret_cast<const u64*>(in[0] << 3);
  const u32 divisor = in[2] ? u32(in[1]) | 1 : 0;
  asm volatile("" : "+l"(source));
  if (divisor) out[0] = *source / divisor, out[1] = u32(in[0]) % divisor;
  if (in[2] > 1) out[2] = *reinterpret_cast<const u64*>(u64(blockIdx.x) << 3);
}

// One address for the whole warp, written by one lane that is seldom the first or last.
CASE(THREADS("inactive/uniform-store").in(I32).common(16)) {
  if (lane() == (in - lane())[0] % 32) common[thread_in_grid() / 32] = in[0];
}
