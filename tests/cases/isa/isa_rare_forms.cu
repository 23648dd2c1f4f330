// Forms that compilers seldom write: saturating carries, directed bfloat16 sums, odd special registers and hints.
#include "../common/forms.h"

#define WITH_CARRY(name, operands)                                                                           \
  PTX(Form(Exact, name), "{.reg .u32 t; add.cc.u32 t, %4, 0xffffffff; " name " %0, " operands ";}", I32, I32, I32, I32, FLAG)
WITH_CARRY("addc.sat.s32", "%1, %2")
WITH_CARRY("subc.sat.s32", "%1, %2")
WITH_CARRY("madc.hi.sat.s32", "%1, %2, %3")

ROUNDINGS(TERNARY, Exact, "fma", ".bf16x2", BF16X2)
ROUNDINGS(UNARY, Exact, "rcp", ".ftz.f64", F64)

// The NaN with which a tensor copy fills what is out of bounds is among every pattern of 16 bits.
constexpr Type EVERY = I16.drawn(Draw::Every);
#define REG_EVERY "h"
#define OUT_OF_BOUNDS(name, T)                                                \
  PTX(Form(Exact, name "/a"), name " %0, %1, %2, %3;", T, EVERY, T, T, NONE) \
  PTX(Form(Exact, name "/b"), name " %0, %2, %1, %3;", T, EVERY, T, T, NONE) \
  PTX(Form(Exact, name "/c"), name " %0, %3, %2, %1;", T, EVERY, T, T, NONE)
OUT_OF_BOUNDS("fma.rn.oob.f16", F16)
OUT_OF_BOUNDS("fma.rn.oob.sat.f16", F16)
OUT_OF_BOUNDS("fma.rn.oob.relu.bf16", BF16)

#define READ(label, text) PTX(Form(Exact, label).launch({2, 3}, {8, 4, 2}, 200), text, I32, I32, NONE, NONE, NONE)
#define REGISTER(name) READ(name, "mov.u32 %0, %%" name ";")
#define VECTOR(name)                                                                \
  REGISTER(name ".w")                                                               \
  REGISTER(name ".g")                                                               \
  READ(name, "{.reg .u32 x, y, z, w; mov.v4.u32 {x, y, z, w}, %%" name ";"          \
             "mad.lo.u32 x, x, 16, y; mad.lo.u32 x, x, 16, z; mad.lo.u32 %0, x, 16, w;}")
VECTOR("tid") VECTOR("ntid") VECTOR("ctaid") VECTOR("nctaid")
VECTOR("clusterid") VECTOR("nclusterid") VECTOR("cluster_ctaid") VECTOR("cluster_nctaid")
REGISTER("aggr_smem_size") REGISTER("total_smem_size")
REGISTER("reserved_smem_offset_begin") REGISTER("reserved_smem_offset_end") REGISTER("reserved_smem_offset_cap")
REGISTER("reserved_smem_offset_0") REGISTER("reserved_smem_offset_1")
REGISTER("pm0") REGISTER("pm7")
READ("current_graph_exec", "{.reg .u64 t; mov.u64 t, %%current_graph_exec; cvt.u32.u64 %0, t;}")
READ("pmevent", "pmevent 3; pmevent.mask 5; mov.u32 %0, %1;")

CASE(Form(Exact, "aggr_smem_size/static").in(I32).launch(1, 32, 200)) {
  __shared__ volatile u8 bytes[37];
  bytes[lane()] = u8(in[0]);
  u32 size;
  asm("mov.u32 %0, %%aggr_smem_size;" : "=r"(size));
  out[0] = size << 8 | bytes[lane()];
}

// The first warp waits for the last.
CASE(Form(Exact, "ld.cg/poll").in(I32).launch(1, 128).common(1)) {
  if (thread_in_block() == 127) atomicExch(common, 7);
  u32 seen = 0;
  for (u32 tries = 0; warp() == 0 && seen == 0 && tries < 10000000; tries++)
    asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(seen) : "l"(common) : "memory");
  out[0] = seen;
}
