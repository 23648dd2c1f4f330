// Single precision: every rounding mode, ftz, sat, NaN in min and max, classification, comparison.
#include "../common/forms.h"

#define WITH_SAT(X, op)                       \
  ROUNDINGS(X, Payload, op, ".f32", F32)      \
  ROUNDINGS(X, Exact, op, ".ftz.f32", F32)    \
  ROUNDINGS(X, Exact, op, ".sat.f32", F32)    \
  X(Exact, op ".rn.ftz.sat.f32", F32)
WITH_SAT(BINARY, "add")
WITH_SAT(BINARY, "sub")
WITH_SAT(BINARY, "mul")
WITH_SAT(TERNARY, "fma")
ROUNDINGS(TERNARY, Exact, "mad", ".f32", F32)
BINARY(Exact, "add.f32", F32)
BINARY(Exact, "sub.f32", F32)
BINARY(Exact, "mul.f32", F32)

#define WITH_FTZ(X, op) ROUNDINGS(X, Payload, op, ".f32", F32) ROUNDINGS(X, Exact, op, ".ftz.f32", F32)
WITH_FTZ(BINARY, "div")
WITH_FTZ(UNARY, "rcp")
WITH_FTZ(UNARY, "sqrt")

UNARY(Payload, "abs.f32", F32)
UNARY(Payload, "neg.f32", F32)
UNARY(Exact, "abs.ftz.f32", F32)
UNARY(Exact, "neg.ftz.f32", F32)
BINARY(Payload, "copysign.f32", F32)

// With xorsign the sign of a NaN operand counts, and so is part of the operand.
#define EXTREME(op)                               \
  BINARY(Payload, op ".f32", F32)                 \
  BINARY(Exact, op ".ftz.f32", F32)               \
  BINARY(Payload, op ".NaN.f32", F32)             \
  BINARY(Exact, op ".ftz.NaN.f32", F32)           \
  BINARY(Exact, op ".xorsign.abs.f32", F32)       \
  BINARY(Exact, op ".NaN.xorsign.abs.f32", F32)
EXTREME("min")
EXTREME("max")

#define TESTP(name) \
  PTX(Form(Exact, name), "{.reg .pred p; " name " p, %1; selp.u32 %0, 1, 0, p;}", I32, F32, NONE, NONE, NONE)
TESTP("testp.finite.f32")
TESTP("testp.infinite.f32")
TESTP("testp.number.f32")
TESTP("testp.notanumber.f32")
TESTP("testp.normal.f32")
TESTP("testp.subnormal.f32")

FLOAT_COMPARISONS(SETP, "setp", ".f32", F32)
FLOAT_COMPARISONS(SETP, "setp", ".ftz.f32", F32)
SETP_PAIR("setp.lt.and.f32", F32, "")
SETP_PAIR("setp.geu.or.f32", F32, "!")
SETP_PAIR("setp.ne.xor.ftz.f32", F32, "")
OP2(Exact, "set.lt.u32.f32", I32, F32, F32)
OP2(Exact, "set.neu.s32.f32", I32, F32, F32)
OP2(Exact, "set.ge.f32.f32", F32, F32, F32)
OP2(Exact, "set.eq.ftz.f32.f32", F32, F32, F32)
OP3(Exact, "slct.b32.f32", I32, I32, I32, F32)
OP3(Exact, "slct.ftz.b32.f32", I32, I32, I32, F32)
OP3(Exact, "slct.f32.s32", F32, F32, F32, I32)

// A product and a sum may fuse only where neither names a rounding mode.
#define PAIR(kind, label, text) PTX(Form(kind, label), "{.reg .f32 t, u; " text "}", F32, F32, F32, F32, F32)
PAIR(Exact, "mul.rn.f32+add.rn.f32", "mul.rn.f32 t, %1, %2; add.rn.f32 %0, t, %3;")
PAIR(Exact, "mul.rn.f32+add.f32", "mul.rn.f32 t, %1, %2; add.f32 %0, t, %3;")
PAIR(Exact, "mul.f32+add.rn.f32", "mul.f32 t, %1, %2; add.rn.f32 %0, t, %3;")
PAIR(Bits, "mul.f32+add.f32", "mul.f32 t, %1, %2; add.f32 %0, t, %3;")
PAIR(Bits, "mul.f32+sub.f32", "mul.f32 t, %1, %2; sub.f32 %0, %3, t;")
PAIR(Bits, "mul.f32+neg.f32+add.f32", "mul.f32 t, %1, %2; neg.f32 t, t; add.f32 %0, t, %3;")
PAIR(Bits, "mul.f32+mul.f32+add.f32", "mul.f32 t, %1, %2; mul.f32 u, %3, %4; add.f32 %0, t, u;")
PAIR(Bits, "mul.f32+add.f32/product-used-twice", "mul.f32 t, %1, %2; add.f32 u, t, %3; max.f32 %0, u, t;")
