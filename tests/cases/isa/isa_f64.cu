// Double precision: every rounding mode, NaN payloads, min and max, classification, comparison.
#include "../common/forms.h"

ROUNDINGS(BINARY, Payload, "add", ".f64", F64)
ROUNDINGS(BINARY, Payload, "sub", ".f64", F64)
ROUNDINGS(BINARY, Payload, "mul", ".f64", F64)
ROUNDINGS(BINARY, Payload, "div", ".f64", F64)
ROUNDINGS(TERNARY, Payload, "fma", ".f64", F64)
ROUNDINGS(TERNARY, Exact, "mad", ".f64", F64)
ROUNDINGS(UNARY, Payload, "rcp", ".f64", F64)
ROUNDINGS(UNARY, Payload, "sqrt", ".f64", F64)
BINARY(Exact, "add.f64", F64)
BINARY(Exact, "sub.f64", F64)
BINARY(Exact, "mul.f64", F64)
UNARY(Payload, "abs.f64", F64)
UNARY(Payload, "neg.f64", F64)
BINARY(Payload, "copysign.f64", F64)
BINARY(Payload, "min.f64", F64)
BINARY(Payload, "max.f64", F64)

#define TESTP(name) \
  PTX(Form(Exact, name), "{.reg .pred p; " name " p, %1; selp.u32 %0, 1, 0, p;}", I32, F64, NONE, NONE, NONE)
TESTP("testp.finite.f64")
TESTP("testp.infinite.f64")
TESTP("testp.number.f64")
TESTP("testp.notanumber.f64")
TESTP("testp.normal.f64")
TESTP("testp.subnormal.f64")

FLOAT_COMPARISONS(SETP, "setp", ".f64", F64)
SETP_PAIR("setp.le.and.f64", F64, "!")
SETP_PAIR("setp.equ.or.f64", F64, "")
OP2(Exact, "set.gt.u32.f64", I32, F64, F64)
OP2(Exact, "set.ltu.f32.f64", F32, F64, F64)
OP3(Exact, "slct.f64.f32", F64, F64, F64, F32)

// A product and a sum may fuse only where neither names a rounding mode.
#define PAIR(kind, label, text) PTX(Form(kind, label), "{.reg .f64 t, u; " text "}", F64, F64, F64, F64, F64)
PAIR(Exact, "mul.rn.f64+add.rn.f64", "mul.rn.f64 t, %1, %2; add.rn.f64 %0, t, %3;")
PAIR(Bits, "mul.f64+add.f64", "mul.f64 t, %1, %2; add.f64 %0, t, %3;")
PAIR(Bits, "mul.f64+mul.f64+sub.f64", "mul.f64 t, %1, %2; mul.f64 u, %3, %4; sub.f64 %0, t, u;")

// Which payload wins when both operands are NaN.
PTX(Form(Bits, "add.rn.f64/two-nans"), "add.rn.f64 %0, %1, %2;", F64, F64, F64, NONE, NONE)
PTX(Form(Bits, "fma.rn.f64/two-nans"), "fma.rn.f64 %0, %1, %2, %3;", F64, F64, F64, F64, NONE)
