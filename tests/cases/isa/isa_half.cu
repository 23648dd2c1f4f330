// f16 and bf16 arithmetic and comparison, single and packed.
#include "../common/forms.h"

#define EXTREME(op, t, T)                    \
  BINARY(Payload, op t, T)                   \
  BINARY(Exact, op ".NaN" t, T)              \
  BINARY(Exact, op ".xorsign.abs" t, T)      \
  BINARY(Exact, op ".NaN.xorsign.abs" t, T)
#define ARITHMETIC(t, T)                     \
  BINARY(Payload, "add.rn" t, T)             \
  BINARY(Exact, "add" t, T)                  \
  BINARY(Exact, "sub.rn" t, T)               \
  BINARY(Payload, "mul.rn" t, T)             \
  TERNARY(Payload, "fma.rn" t, T)            \
  TERNARY(Exact, "fma.rn.relu" t, T)         \
  UNARY(Payload, "neg" t, T)                 \
  UNARY(Payload, "abs" t, T)                 \
  EXTREME("min", t, T)                       \
  EXTREME("max", t, T)                       \
  PTX(Form(Exact, "mul.rn" t "+add.rn" t), "mul.rn" t " %0, %1, %2; add.rn" t " %0, %0, %3;", T, T, T, T, NONE) \
  PTX(Form(Bits, "mul" t "+add" t), "mul" t " %0, %1, %2; add" t " %0, %0, %3;", T, T, T, T, NONE)
ARITHMETIC(".f16", F16)
ARITHMETIC(".f16x2", F16X2)
ARITHMETIC(".bf16", BF16)
ARITHMETIC(".bf16x2", BF16X2)

// Only f16 has ftz and sat.
#define MODIFIED(modifiers, T)               \
  BINARY(Exact, "add.rn" modifiers, T)       \
  BINARY(Exact, "sub.rn" modifiers, T)       \
  BINARY(Exact, "mul.rn" modifiers, T)       \
  TERNARY(Exact, "fma.rn" modifiers, T)
#define FLUSHING(t, T)                       \
  MODIFIED(".ftz" t, T)                      \
  MODIFIED(".sat" t, T)                      \
  MODIFIED(".ftz.sat" t, T)                  \
  TERNARY(Exact, "fma.rn.ftz.relu" t, T)     \
  UNARY(Exact, "neg.ftz" t, T)               \
  UNARY(Exact, "abs.ftz" t, T)               \
  BINARY(Exact, "min.ftz" t, T)              \
  BINARY(Exact, "max.ftz.NaN" t, T)
FLUSHING(".f16", F16)
FLUSHING(".f16x2", F16X2)

FLOAT_COMPARISONS(SETP, "setp", ".f16", F16)
FLOAT_COMPARISONS(SETP, "setp", ".bf16", BF16)
SETP("setp.lt.ftz.f16", F16)

// A packed comparison sets one predicate for each half.
#define SETP_HALVES(name, T)                                                                               \
  PTX(Form(Exact, name), "{.reg .pred p, q; " name " p|q, %1, %2; selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2;}", \
      I32, T, T, NONE, NONE)
#define SETS(comparison, t, T, T2)                         \
  SETP_HALVES("setp" comparison t "x2", T2)                \
  SETP_PAIR("setp" comparison ".and" t "x2", T2, "")       \
  OP2(Exact, "set" comparison t "x2" t "x2", T2, T2, T2)   \
  OP2(Exact, "set" comparison ".u32" t "x2", I32, T2, T2)  \
  OP2(Exact, "set" comparison ".u16" t, I16, T, T)         \
  OP2(Exact, "set" comparison ".s32" t, I32, T, T)         \
  OP2(Exact, "set" comparison t ".f32", T, F32, F32)
SETS(".lt", ".f16", F16, F16X2)
SETS(".neu", ".f16", F16, F16X2)
SETS(".ge", ".bf16", BF16, BF16X2)
SETS(".equ", ".bf16", BF16, BF16X2)
OP2(Exact, "set.eq.f16.f16", F16, F16, F16)
OP2(Exact, "set.gt.ftz.f16x2.f16x2", F16X2, F16X2, F16X2)
OP2(Exact, "set.le.f16.s32", F16, I32, I32)
