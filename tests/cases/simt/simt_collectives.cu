// Warp collectives in divergent code. Lanes meet by their mask, even from different instructions.
#include "../common/forms.h"

#define THREADS(label) Form(Exact, label).launch(2, 128).in(I32).in(FLAG)

// Both branches hold the same kind of instruction, with operands and a result of their own.
#define TWO_BRANCHES(name, first, second)                                             \
  CASE(THREADS("two-branches/" name).out(I32, 2)) {                                   \
    u32 x = 0, y = 0;                                                                 \
    asm volatile("{.reg .pred p, q; .reg .b32 t; setp.ne.u32 p, %3, 0; @p bra other;" \
                 "and.b32 t, %2, 3; setp.eq.u32 q, t, 0;" first "bra done;"           \
                 "other: shr.u32 t, %2, 30; setp.gt.u32 q, t, 1;" second "done:}"     \
                 : "+r"(x), "+r"(y) : OPERAND(I32, 0), OPERAND(FLAG, 1));             \
    out[0] = x, out[1] = y;                                                           \
  }
TWO_BRANCHES("shfl", "shfl.sync.bfly.b32 %0, %2, 1, 31, -1;", "shfl.sync.bfly.b32 %1, t, 6, 31, -1;")
TWO_BRANCHES("ballot", "vote.sync.ballot.b32 %0, q, -1;", "vote.sync.ballot.b32 %1, q, -1;")
TWO_BRANCHES("match", "match.any.sync.b32 %0, t, -1;", "match.any.sync.b32 %1, t, -1;")
TWO_BRANCHES("redux", "redux.sync.add.u32 %0, %2, -1;", "redux.sync.add.u32 %1, t, -1;")

CASE(THREADS("two-branches/syncwarp").out(I32)) {
  __shared__ u32 slots[128];
  if (in[1]) {
    slots[threadIdx.x] = in[0];
    asm volatile("bar.warp.sync -1; // first" ::: "memory");
    out[0] = slots[threadIdx.x ^ 1];
  } else {
    slots[threadIdx.x] = stir(in[0], 5);
    asm volatile("bar.warp.sync -1; // second" ::: "memory");
    out[0] = slots[threadIdx.x ^ in[0] % 32] + 1;
  }
}

// Each side has its own mask and its own number of collectives.
CASE(THREADS("apart/two-sides").out(I32)) {
  const u32 mask = __ballot_sync(kAllLanes, in[1]);
  u32 x = in[0];
  if (in[1]) {
    for (u32 left = mask; left; left &= left - 1) x = stir(x, __shfl_sync(mask, x, __ffs(left) - 1));
  } else {
    x -= __reduce_min_sync(~mask, x);
  }
  out[0] = x ^ __shfl_up_sync(kAllLanes, x, 1);
}

// A group splits by one bit in each round, until its lanes are alone or the bits run out.
CASE(THREADS("apart/splitting").out(I32, 2)) {
  u32 mask = kAllLanes, x = 0;
  for (int bit = 0; bit < 10 && __popc(mask) > 1; bit++) {
    const bool set = in[0] >> bit & 1;
    const u32 votes = __ballot_sync(mask, set);
    mask &= set ? votes : ~votes;
    x = stir(x, __reduce_max_sync(mask, u32(in[0])));
  }
  out[0] = mask, out[1] = x;
}

// In each round the lanes with the leader's key are served, and leave.
CASE(THREADS("apart/peeling").out(I32, 2)) {
  const u32 key = in[0] % 7;
  u32 waiting = kAllLanes, round = 0;
  for (;; round++) {
    const bool served = key == __shfl_sync(waiting, key, __ffs(waiting) - 1);
    const u32 peers = __ballot_sync(waiting, served) & waiting;
    if (served) {
      out[0] = __reduce_add_sync(peers, u32(in[0]));
      break;
    }
    waiting &= ~peers;
  }
  out[1] = round;
}

// A mask may name lanes that have exited: they are not awaited, and they do not vote.
CASE(THREADS("exited/named-in-mask").out(I32, 3)) {
  if (in[1]) return;
  const u32 alive = __ballot_sync(kAllLanes, true);
  __syncwarp();
  out[0] = alive;
  out[1] = __all_sync(kAllLanes, alive >> lane() & 1);
  out[2] = __shfl_sync(kAllLanes, u32(in[0]), 31 - __clz(alive));
}
