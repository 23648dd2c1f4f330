// Warp collectives and barriers, where every thread that is named takes part.
#include "../common/forms.h"

#define WARPS(kind, label) Form(kind, label).launch(8, 128)
constexpr Type up_to(s64 high) { return I32.drawn(Draw::Range, 0, high); }

// Each lane has its own source, clamp and segment mask. Only five bits of the source count.
#define SHUFFLE(mode, intrinsic)                                                                              \
  CASE(WARPS(Exact, "shfl.sync" mode ".b32").in(I32).in(up_to(63)).in(up_to(0x1fff)).out(I32, 2)) {           \
    u32 value, in_range;                                                                                      \
    asm volatile("{.reg .pred p; shfl.sync" mode ".b32 %0|p, %2, %3, %4, -1; selp.u32 %1, 1, 0, p;}"          \
                 : "=r"(value), "=r"(in_range) : OPERAND(I32, 0), OPERAND(I32, 1), "r"(u32(in[2]) & 0x1f1f)); \
    out[0] = value, out[1] = in_range;                                                                        \
  }                                                                                                           \
  CASE(WARPS(Exact, "shfl.sync" mode ".b32/widths").in(I64).in(up_to(31)).out(I64, 12)) {                     \
    _Pragma("unroll") for (int i = 0; i < 6; i++) {                                                           \
      out[2 * i] = intrinsic(kAllLanes, in[0], 5, 1 << i);                                                    \
      out[2 * i + 1] = intrinsic(kAllLanes, u32(in[0]), int(in[1]), 1 << i);                                  \
    }                                                                                                         \
  }
SHUFFLE(".up", __shfl_up_sync)
SHUFFLE(".down", __shfl_down_sync)
SHUFFLE(".bfly", __shfl_xor_sync)
SHUFFLE(".idx", __shfl_sync)

// In turn the warps have one key, one key but in a single lane, three keys, and nearly all different ones.
static __device__ u64 key(const u64* in) {
  const u64* first = in - lane();
  switch (warp()) {
    case 0: return first[0];
    case 1: return first[0] ^ u64(lane() == first[1] % 32) << (first[2] % 2 ? 32 : 0);
    case 2: return first[in[0] % 3];
    default: return in[0];
  }
}

// `text` sets %0 or p. It sees the key as %2, its lower word as %3, its lowest bit as q, and the members as %4.
#define COLLECTIVE(label, text, members)                                                                      \
  CASE(WARPS(Exact, label).in(I64).out(I32, 2)) {                                                             \
    const u64 k = key(in);                                                                                    \
    const u32 mask = members;                                                                                 \
    if (!(mask >> lane() & 1)) return;                                                                        \
    u32 result = 0, flag;                                                                                     \
    asm volatile("{.reg .pred p, q; .reg .b32 t; and.b32 t, %3, 1; setp.ne.b32 q, t, 0; setp.ne.b32 p, t, t;" \
                 text " selp.u32 %1, 1, 0, p;}"                                                               \
                 : "+r"(result), "=r"(flag) : "l"(k), "r"(u32(k)), "r"(mask));                                \
    out[0] = result, out[1] = flag;                                                                           \
  }
// All lanes; a random subset, the others having left; and four interleaved groups at once.
#define MEMBERSHIPS(label, text)                                    \
  COLLECTIVE(label, text, kAllLanes)                                \
  COLLECTIVE(label "/subset", text, stir((in - lane())[3], warp())) \
  COLLECTIVE(label "/groups", text, 0x03030303u << (lane() & 6))
#define VOTE(mode) MEMBERSHIPS("vote.sync" mode ".pred", "vote.sync" mode ".pred p, q, %4;")
VOTE(".all")
VOTE(".any")
VOTE(".uni")
MEMBERSHIPS("vote.sync.ballot.b32", "vote.sync.ballot.b32 %0, !q, %4; and.b32 %0, %0, %4;")
MEMBERSHIPS("match.any.sync.b32", "match.any.sync.b32 %0, %3, %4;")
MEMBERSHIPS("match.any.sync.b64", "match.any.sync.b64 %0, %2, %4;")
MEMBERSHIPS("match.all.sync.b32", "match.all.sync.b32 %0|p, %3, %4;")
MEMBERSHIPS("match.all.sync.b64", "match.all.sync.b64 %0|p, %2, %4;")
#define REDUX(op) MEMBERSHIPS("redux.sync" op, "redux.sync" op " %0, %3, %4;")
REDUX(".add.s32") REDUX(".add.u32") REDUX(".min.s32") REDUX(".min.u32") REDUX(".max.s32") REDUX(".max.u32")
REDUX(".and.b32") REDUX(".or.b32") REDUX(".xor.b32")
MEMBERSHIPS("shfl.sync.idx.b32/last-member", "bfind.u32 t, %4; shfl.sync.idx.b32 %0, %3, t, 31, %4;")

// PTX promises one leader among the members, and leaves open which.
static __device__ u32 elect(u32 mask, bool& chosen) {
  u32 leader, flag;
  asm volatile("{.reg .pred p; elect.sync %0|p, %2; selp.u32 %1, 1, 0, p;}" : "=r"(leader), "=r"(flag) : "r"(mask));
  return chosen = flag, leader;
}
CASE(WARPS(Exact, "elect.sync").in(FLAG).out(I32, 2)) {
  const u32 mask = __ballot_sync(kAllLanes, in[0]);
  if (!in[0]) return;
  bool chosen;
  const u32 leader = elect(mask, chosen);
  out[0] = __popc(__ballot_sync(mask, chosen));
  out[1] = __any_sync(mask, chosen && leader == lane());
}
CASE(WARPS(Bits, "elect.sync/leader").in(FLAG).out(I32, 2)) {
  const u32 mask = __ballot_sync(kAllLanes, in[0]);
  bool chosen = false;
  if (in[0]) out[0] = elect(mask, chosen);
  out[1] = chosen;
}

// The active mask surely holds the lane itself and no lane of the other branch. The rest is up to the hardware.
CASE(WARPS(Exact, "activemask.b32").in(FLAG).out(I32, 2)) {
  const u32 taken = __ballot_sync(kAllLanes, in[0]);
  if (!in[0]) return;
  const u32 active = __activemask();
  out[0] = active >> lane() & 1, out[1] = active & ~taken;
}
CASE(WARPS(Bits, "activemask.b32/converged").in(FLAG).out(I32, 3)) {
  out[0] = __activemask();
  if (in[0]) out[1] = __activemask();
  __syncwarp();
  out[2] = __activemask();
}

#define SPECIAL(name) PTX(Form(Exact, name).launch(1, 96), "mov.u32 %0, %%" name ";", I32, NONE, NONE, NONE, NONE)
SPECIAL("laneid")
SPECIAL("lanemask_eq") SPECIAL("lanemask_lt") SPECIAL("lanemask_le") SPECIAL("lanemask_gt") SPECIAL("lanemask_ge")
PTX(Form(Exact, "WARP_SZ").launch(1, 32), "mov.u32 %0, WARP_SZ;", I32, NONE, NONE, NONE, NONE)

// In turn the blocks have no vote, every vote, one vote, and random ones.
static __device__ u32 block_vote(const u64* in) {
  const u32 mode = blockIdx.x % 4;
  return mode < 2 ? mode : mode == 2 ? threadIdx.x == (in - threadIdx.x)[0] % 128 : in[0] % 2;
}
// %2 is a barrier for each pair of warps.
#define REDUCTION(label, text)                                                                               \
  CASE(WARPS(Exact, label).in(I32).out(I32)) {                                                               \
    u32 result = 0;                                                                                          \
    asm volatile("{.reg .pred p, q; setp.ne.u32 q, %1, 0; setp.ne.u32 p, %1, %1;" text " @p mov.u32 %0, 1;}" \
                 : "+r"(result) : "r"(block_vote(in)), "r"(1 + warp() / 2) : "memory");                      \
    out[0] = result;                                                                                         \
  }
REDUCTION("bar.red.popc.u32", "bar.red.popc.u32 %0, 0, q;")
REDUCTION("bar.red.and.pred", "bar.red.and.pred p, 0, q;")
REDUCTION("bar.red.or.pred", "bar.red.or.pred p, 15, !q;")
REDUCTION("barrier.red.popc.u32/pairs", "barrier.red.popc.u32 %0, %2, 64, !q;")
REDUCTION("barrier.cta.red.or.aligned.pred/pairs", "barrier.cta.red.or.aligned.pred p, %2, 64, q;")

// Pairs of warps trade values, each pair for its own number of rounds on its own barrier.
#define PAIRS(name)                                                                   \
  CASE(Form(Exact, name "/named").launch(2, 256).in(I32).out(I32)) {                  \
    __shared__ u32 slots[256];                                                        \
    u32 x = in[0];                                                                    \
    const u32 pair = warp() / 2;                                                      \
    for (u32 round = 0; round <= 2 * pair; round++) {                                 \
      slots[threadIdx.x] = x;                                                         \
      asm volatile(name " %0, 64;" ::"r"(12 + pair) : "memory");                      \
      x = stir(x, slots[threadIdx.x ^ (32 + round)]);                                 \
      asm volatile(name " %0, %1;" ::"r"(12 + pair), "r"(blockDim.x / 4) : "memory"); \
    }                                                                                 \
    out[0] = x;                                                                       \
  }
PAIRS("bar.sync")
PAIRS("barrier.sync")
PAIRS("barrier.cta.sync.aligned")

// The last warp fills a buffer for the two before it. Barrier 1 says full, and barrier 2 empty.
#define ARRIVALS(prefix)                                                          \
  CASE(Form(Exact, prefix ".arrive").launch(2, 96).in(I32).out(I32)) {            \
    __shared__ u32 buffer[32];                                                    \
    u32 x = in[0];                                                                \
    for (u32 round = 0; round < 6; round++) {                                     \
      if (warp() == 2) {                                                          \
        buffer[lane()] = x = stir(x, round);                                      \
        asm volatile(prefix ".arrive 1, 96;" prefix ".sync 2, 96;" ::: "memory"); \
      } else {                                                                    \
        asm volatile(prefix ".sync 1, 96;" ::: "memory");                         \
        x = stir(x, buffer[x % 32]);                                              \
        asm volatile(prefix ".arrive 2, 96;" ::: "memory");                       \
      }                                                                           \
    }                                                                             \
    out[0] = x;                                                                   \
  }
ARRIVALS("bar")
ARRIVALS("barrier")
