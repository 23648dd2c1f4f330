// The PTX that a perturbed module calls. The offsets are those of ptx::Perturbation.
#pragma once

#include <cstddef>
#include <string_view>

#include "ptx/edit/perturb.h"

namespace twinwarp::ptx {

static_assert(offsetof(Perturbation, sum_error) == 8 && offsetof(Perturbation, block_window) == 24 &&
              offsetof(Perturbation, clock_rate) == 48 && sizeof(Perturbation) == 72);

// Each function returns the replacement for a special register.
constexpr std::string_view kRegisterRuntime = R"(
.global .align 8 .b64 __twinwarp_perturbation[9];

.func (.reg .b64 %time) __twinwarp_clock(.reg .b64 %real) {
  .reg .b64 %rate, %offset;
  ld.global.u64 %rate, [__twinwarp_perturbation + 48];
  ld.global.u64 %offset, [__twinwarp_perturbation + 56];
  mad.lo.u64 %time, %real, %rate, %offset;
  ret;
}

.func (.reg .b64 %place) __twinwarp_smid(.reg .b64 %real) {
  .reg .b32 %count;
  .reg .b64 %seed, %moves, %places;
  .reg .pred %stays;
  ld.global.u64 %seed, [__twinwarp_perturbation];
  ld.global.u64 %moves, [__twinwarp_perturbation + 64];
  mov.u32 %count, %nsmid;
  cvt.u64.u32 %places, %count;
  add.u64 %place, %real, %seed;
  mul.lo.u64 %place, %place, %place;
  mul.lo.u64 %place, %place, 0x9e3779b97f4a7c15;
  shr.u64 %place, %place, 32;
  rem.u64 %place, %place, %places;
  setp.eq.u64 %stays, %moves, 0;
  selp.b64 %place, %real, %place, %stays;
  ret;
}

.func (.reg .b64 %place) __twinwarp_warpid(.reg .b64 %real) {
  .reg .b32 %count, %size;
  .reg .b64 %moves, %places;
  ld.global.u64 %moves, [__twinwarp_perturbation + 64];
  mov.u32 %count, %ntid.x;
  mov.u32 %size, %ntid.y;
  mul.lo.u32 %count, %count, %size;
  mov.u32 %size, %ntid.z;
  mad.lo.u32 %count, %count, %size, 31;
  shr.u32 %count, %count, 5;
  max.u32 %count, %count, 2;
  cvt.u64.u32 %places, %count;
  add.u64 %place, %real, %moves;
  rem.u64 %place, %place, %places;
  ret;
}

.func (.reg .b64 %index) __twinwarp_block() {
  .reg .b32 %word;
  .reg .b64 %size, %part, %blocks, %window, %phase, %step, %seed, %start, %end;
  .reg .pred %holds;
  mov.u32 %word, %ctaid.z;   cvt.u64.u32 %index, %word;
  mov.u32 %word, %nctaid.z;  cvt.u64.u32 %blocks, %word;
  mov.u32 %word, %ctaid.y;   cvt.u64.u32 %part, %word;
  mov.u32 %word, %nctaid.y;  cvt.u64.u32 %size, %word;
  mad.lo.u64 %index, %index, %size, %part;
  mul.lo.u64 %blocks, %blocks, %size;
  mov.u32 %word, %ctaid.x;   cvt.u64.u32 %part, %word;
  mov.u32 %word, %nctaid.x;  cvt.u64.u32 %size, %word;
  mad.lo.u64 %index, %index, %size, %part;
  mul.lo.u64 %blocks, %blocks, %size;

  ld.global.u64 %seed, [__twinwarp_perturbation];
  ld.global.u64 %window, [__twinwarp_perturbation + 24];
  ld.global.u64 %phase, [__twinwarp_perturbation + 32];
  ld.global.u64 %step, [__twinwarp_perturbation + 40];
  max.u64 %window, %window, 1;
  add.u64 %start, %index, %phase;
  rem.u64 %part, %start, %window;
  sub.u64 %start, %start, %part;
  add.u64 %end, %start, %window;
  sub.u64 %end, %end, %phase;
  min.u64 %end, %end, %blocks;
  max.u64 %start, %start, %phase;
  sub.u64 %start, %start, %phase;

  sub.u64 %size, %end, %start;
  sub.u64 %index, %index, %start;
  shr.u64 %seed, %seed, 32;
  mad.lo.u64 %part, %index, %step, %seed;
  rem.u64 %part, %part, %size;
  sub.u64 %size, %size, 1;
  setp.eq.u64 %holds, %step, 0;
  @%holds sub.u64 %part, %size, %index;
  add.u64 %index, %start, %part;
  ret;
}

.func (.reg .b64 %index) __twinwarp_ctaid_x(.reg .b64 %real) {
  .reg .b32 %word;
  .reg .b64 %size;
  call (%index), __twinwarp_block, ();
  mov.u32 %word, %nctaid.x;  cvt.u64.u32 %size, %word;  rem.u64 %index, %index, %size;
  ret;
}

.func (.reg .b64 %index) __twinwarp_ctaid_y(.reg .b64 %real) {
  .reg .b32 %word;
  .reg .b64 %size;
  call (%index), __twinwarp_block, ();
  mov.u32 %word, %nctaid.x;  cvt.u64.u32 %size, %word;  div.u64 %index, %index, %size;
  mov.u32 %word, %nctaid.y;  cvt.u64.u32 %size, %word;  rem.u64 %index, %index, %size;
  ret;
}

.func (.reg .b64 %index) __twinwarp_ctaid_z(.reg .b64 %real) {
  .reg .b32 %word;
  .reg .b64 %size;
  call (%index), __twinwarp_block, ();
  mov.u32 %word, %nctaid.x;  cvt.u64.u32 %size, %word;  div.u64 %index, %index, %size;
  mov.u32 %word, %nctaid.y;  cvt.u64.u32 %size, %word;  div.u64 %index, %index, %size;
  ret;
}
)";

// Counts an addition to an address, and returns its signed error in ULPs. The counts are in a hash table, where a
// collision restarts a count, which only makes the error larger.
constexpr std::string_view kSumRuntime = R"(
.global .align 8 .b64 __twinwarp_counts[262144];

.func (.reg .f64 %ulps) __twinwarp_count(.reg .b64 %cell) {
  .reg .b32 %word, %tag, %count;
  .reg .b64 %key, %seed, %entry, %mixes;
  .reg .f64 %error, %before;
  .reg .pred %holds;
  mov.u32 %count, %ctaid.z;
  mov.u32 %word, %ctaid.y;
  mad.lo.u32 %count, %count, 65599, %word;
  mov.u32 %word, %ctaid.x;
  mad.lo.u32 %count, %count, 65599, %word;
  isspacep.shared %holds, %cell;
  selp.b32 %count, %count, 0, %holds;
  mad.wide.u32 %key, %count, 262147, %cell;
  mul.lo.u64 %key, %key, 0x9e3779b97f4a7c15;
  shr.u64 %entry, %key, 46;
  mov.u64 %seed, __twinwarp_counts;
  mad.lo.u64 %entry, %entry, 8, %seed;
  ld.global.u64 %seed, [__twinwarp_perturbation];
  xor.b64 %key, %key, %seed;
  mul.lo.u64 %key, %key, 0xbf58476d1ce4e5b9;
  shr.u64 %key, %key, 32;
  cvt.u32.u64 %tag, %key;
  ld.global.u32 %word, [%entry];
  setp.ne.u32 %holds, %word, %tag;
  @%holds st.global.v2.u32 [%entry], {%tag, 0};
  atom.global.add.u32 %count, [%entry + 4], 1;

  ld.global.f64 %error, [__twinwarp_perturbation + 8];
  cvt.rn.f64.u32 %before, %count;
  add.rn.f64 %ulps, %before, 0d3FF0000000000000;
  sqrt.rn.f64 %before, %before;
  mul.rn.f64 %before, %before, %error;
  cvt.rzi.f64.f64 %before, %before;
  sqrt.rn.f64 %ulps, %ulps;
  mul.rn.f64 %ulps, %ulps, %error;
  cvt.rzi.f64.f64 %ulps, %ulps;
  sub.rn.f64 %ulps, %ulps, %before;
  ld.global.u64 %mixes, [__twinwarp_perturbation + 16];
  setp.lt.s32 %holds, %tag, 0;
  setp.ne.and.u64 %holds, %mixes, 0, %holds;
  @%holds neg.f64 %ulps, %ulps;
  ret;
}
)";

// Runs after an atomic addition. Adding to zero, or adding zero, is exact in any order.
constexpr std::string_view kErrorTemplate = R"(
.func __twinwarp_err_TYPE(.reg .b64 %cell, .reg .BITS %addend) {
  .reg .BITS %bits;
  .reg .f32 %single;
  .reg .f64 %wide, %sum, %ulps;
  .reg .pred %skips;
  ld.BITS %bits, [%cell];
  WIDEN
  mov.f64 %sum, %wide;
  mov.BITS %bits, %addend;
  WIDEN
  setp.eq.f64 %skips, %wide, %sum;
  setp.eq.or.f64 %skips, %wide, 0d0000000000000000, %skips;
  abs.f64 %wide, %wide;
  abs.f64 %sum, %sum;
  add.rn.f64 %wide, %wide, %sum;
  setp.geu.or.f64 %skips, %wide, 0d7FF0000000000000, %skips;
  @%skips ret;
  call (%ulps), __twinwarp_count, (%cell);
  mul.rn.f64 %wide, %wide, EPSILON;
  mul.rn.f64 %wide, %wide, %ulps;
  NARROW
  red.add.ADD [%cell], %bits;
  ret;
}
)";

}  // namespace twinwarp::ptx
