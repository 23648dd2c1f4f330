#pragma once

#include <cstdint>

namespace twinwarp::cuda::snapshots {

// The hashing kernel's record for one block of memory.
struct HashedBlock {
  std::uint64_t start;
  std::uint32_t bytes;
  std::uint64_t hash = 0;  // 0 is the hash of zeros.
};
static_assert(sizeof(HashedBlock) == 24);

constexpr unsigned kChangeKernelThreads = 256;

// find_changes(HashedBlock* blocks, uint32_t* count, uint32_t* changed): a block of threads hashes each of `blocks`,
// and appends its index to `changed` if the hash is new.
//
// A hash is a sum over aligned pairs of words, and over the single bytes before and after them. Each term is a mix
// of a word and its address, so that a move shows too. The term of a zero is 0.
constexpr const char* kChangeKernel = R"(
.version 7.0
.target sm_52
.address_size 64

.func (.reg .b64 x) mix(.reg .b64 word, .reg .b64 place) {
  .reg .b64 high;
  .reg .pred is_zero;
  mad.lo.u64 x, place, 0x9e3779b97f4a7c15, word;
  shr.u64 high, x, 32;
  xor.b64 x, x, high;
  mul.lo.u64 x, x, 0xbf58476d1ce4e5b9;
  shr.u64 high, x, 29;
  xor.b64 x, x, high;
  mul.lo.u64 x, x, 0x94d049bb133111eb;
  shr.u64 high, x, 32;
  xor.b64 x, x, high;
  setp.eq.u64 is_zero, word, 0;
  @is_zero mov.u64 x, 0;
  ret;
}

.visible .entry find_changes(.param .u64 blocks, .param .u64 count, .param .u64 changed) {
  .shared .align 8 .b64 total;
  .reg .pred skip, is_first;
  .reg .b32 thread, index, low, high, slot;
  .reg .b64 block, start, end, body, tail, lane, at, next, first, second, term, sum, last;

  mov.u32 thread, %tid.x;
  mov.u32 index, %ctaid.x;
  cvt.u64.u32 lane, thread;
  setp.eq.u32 is_first, thread, 0;
  @is_first st.shared.u64 [total], 0;
  bar.sync 0;

  ld.param.u64 block, [blocks];
  mad.wide.u32 block, index, 24, block;
  ld.global.u64 start, [block];
  ld.global.u32 end, [block + 8];
  add.u64 end, start, end;
  add.u64 body, start, 15;
  and.b64 body, body, -16;
  min.u64 body, body, end;
  and.b64 tail, end, -16;
  max.u64 tail, tail, body;
  mov.u64 sum, 0;

  add.u64 at, start, lane;
  setp.ge.u64 skip, at, body;
  @skip bra TAIL;
  ld.global.u8 first, [at];
  call (sum), mix, (first, at);
TAIL:
  add.u64 at, tail, lane;
  setp.ge.u64 skip, at, end;
  @skip bra BODY;
  ld.global.u8 first, [at];
  call (term), mix, (first, at);
  add.u64 sum, sum, term;
BODY:
  mad.lo.u64 at, lane, 16, body;
PAIR:
  setp.ge.u64 skip, at, tail;
  @skip bra REDUCE;
  ld.global.v2.u64 {first, second}, [at];
  call (term), mix, (first, at);
  add.u64 sum, sum, term;
  add.u64 next, at, 8;
  call (term), mix, (second, next);
  add.u64 sum, sum, term;
  add.u64 at, at, 4096;
  bra PAIR;

REDUCE:
  mov.u32 slot, 16;
HALVE:
  mov.b64 {low, high}, sum;
  shfl.sync.bfly.b32 low, low, slot, 31, -1;
  shfl.sync.bfly.b32 high, high, slot, 31, -1;
  mov.b64 term, {low, high};
  add.u64 sum, sum, term;
  shr.u32 slot, slot, 1;
  setp.ne.u32 skip, slot, 0;
  @skip bra HALVE;
  and.b32 low, thread, 31;
  setp.ne.u32 skip, low, 0;
  @!skip red.shared.add.u64 [total], sum;
  bar.sync 0;
  @!is_first ret;

  ld.shared.u64 sum, [total];
  ld.global.u64 last, [block + 16];
  setp.eq.u64 skip, sum, last;
  @skip ret;
  st.global.u64 [block + 16], sum;
  ld.param.u64 at, [count];
  atom.global.add.u32 slot, [at], 1;
  ld.param.u64 at, [changed];
  mad.wide.u32 at, slot, 4, at;
  st.global.u32 [at], index;
  ret;
}
)";

}  // namespace twinwarp::cuda::snapshots
