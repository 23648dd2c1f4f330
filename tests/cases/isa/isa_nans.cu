// The bits of f64 results where any number of the operands are NaN.
#include "../common/forms.h"

// Two bits of a selector choose a number or a quiet or signalling NaN; the rest of the operand gives sign and payload.
__device__ inline u64 operand(u64 word, u64 selector) {
  constexpr u64 kInfinity = 0x7ff0000000000000, kQuiet = 1ull << 51;
  return selector & 1 ? ((word | kInfinity | 1) & ~kQuiet) | (selector & 2 ? kQuiet : 0) : word;
}

#define MIXED(name, operands)                                                                               \
  CASE(Form(Bits, name).in(F64, 3).in(I64).out(F64).launch(8, 128)) {                                       \
    asm volatile(name operands                                                                              \
                 : "=l"(out[0])                                                                             \
                 : "l"(operand(in[0], in[3])), "l"(operand(in[1], in[3] >> 2)), "l"(operand(in[2], in[3] >> 4))); \
  }
#define ROUNDED(op, operands) \
  MIXED(op ".rn.f64", operands) MIXED(op ".rz.f64", operands) MIXED(op ".rm.f64", operands) MIXED(op ".rp.f64", operands)

ROUNDED("add", " %0, %1, %2;")
ROUNDED("sub", " %0, %1, %2;")
ROUNDED("mul", " %0, %1, %2;")
ROUNDED("div", " %0, %1, %2;")
ROUNDED("fma", " %0, %1, %2, %3;")
ROUNDED("rcp", " %0, %1;")
ROUNDED("sqrt", " %0, %1;")
MIXED("min.f64", " %0, %1, %2;")
MIXED("max.f64", " %0, %1, %2;")
