// Integer arithmetic: wrapping, saturation, high and wide products, division, carry chains, dot products.
#include "../common/forms.h"

#define ARITHMETIC(t, T)               \
  BINARY(Exact, "add" t, T)            \
  BINARY(Exact, "sub" t, T)            \
  BINARY(Exact, "mul.lo" t, T)         \
  BINARY(Exact, "mul.hi" t, T)         \
  TERNARY(Exact, "mad.lo" t, T)        \
  TERNARY(Exact, "mad.hi" t, T)        \
  TERNARY(Exact, "sad" t, T)           \
  BINARY(Exact, "min" t, T)            \
  BINARY(Exact, "max" t, T)
ARITHMETIC(".s16", I16)
ARITHMETIC(".u16", I16)
ARITHMETIC(".s32", I32)
ARITHMETIC(".u32", I32)
ARITHMETIC(".s64", I64)
ARITHMETIC(".u64", I64)

#define SIGNED(t, T) UNARY(Exact, "abs" t, T) UNARY(Exact, "neg" t, T)
SIGNED(".s16", I16)
SIGNED(".s32", I32)
SIGNED(".s64", I64)

BINARY(Exact, "add.sat.s32", I32)
BINARY(Exact, "sub.sat.s32", I32)
TERNARY(Exact, "mad.hi.sat.s32", I32)
BINARY(Exact, "min.relu.s32", I32)
BINARY(Exact, "max.relu.s32", I32)

#define PACKED(t) BINARY(Exact, "add" t, I16X2) BINARY(Exact, "min" t, I16X2) BINARY(Exact, "max" t, I16X2)
PACKED(".s16x2")
PACKED(".u16x2")
BINARY(Exact, "min.relu.s16x2", I16X2)
BINARY(Exact, "max.relu.s16x2", I16X2)

#define WIDE(t, W, T) OP2(Exact, "mul.wide" t, W, T, T) OP3(Exact, "mad.wide" t, W, T, T, W)
WIDE(".s16", I32, I16)
WIDE(".u16", I32, I16)
WIDE(".s32", I64, I32)
WIDE(".u32", I64, I32)

#define NARROW(t) BINARY(Exact, "mul24" t, I32) TERNARY(Exact, "mad24" t, I32)
NARROW(".lo.s32")
NARROW(".lo.u32")
NARROW(".hi.s32")
NARROW(".hi.u32")
TERNARY(Exact, "mad24.hi.sat.s32", I32)

#define DOT(t)                                   \
  OP3(Exact, "dp4a" t, I32, I8X4, I8X4, I32)     \
  OP3(Exact, "dp2a.lo" t, I32, I16X2, I8X4, I32) \
  OP3(Exact, "dp2a.hi" t, I32, I16X2, I8X4, I32)
DOT(".s32.s32")
DOT(".s32.u32")
DOT(".u32.s32")
DOT(".u32.u32")

// Division by zero and the one quotient that overflows are open. The rest truncates, as compilers rely on.
static bool by_zero(const u64* in) { return in[1] == 0; }
template <int Bits>
static bool by_zero_or_overflow(const u64* in) {
  return in[1] == 0 || (in[0] == 1ull << (Bits - 1) && in[1] == ones(Bits));
}
#define DIVIDE(t, T, test)                                                            \
  PTX(Form(Exact, "div" t).open(test), "div" t " %0, %1, %2;", T, T, T, NONE, NONE)   \
  PTX(Form(Exact, "rem" t).open(test), "rem" t " %0, %1, %2;", T, T, T, NONE, NONE)
DIVIDE(".u16", I16, by_zero)
DIVIDE(".u32", I32, by_zero)
DIVIDE(".u64", I64, by_zero)
DIVIDE(".s16", I16, by_zero_or_overflow<16>)
DIVIDE(".s32", I32, by_zero_or_overflow<32>)
DIVIDE(".s64", I64, by_zero_or_overflow<64>)

// `first` sets the flag from the fourth operand, the instruction runs, and `last` reads the flag out.
#define CARRY(name, operands, T, first, last)                                                 \
  CASE(Form(Exact, name).in(T, 3).in(FLAG).out(T, 2)) {                                       \
    Register<T.width> result;                                                                 \
    u32 flag;                                                                                 \
    asm volatile("{.reg .u32 t; " first name operands last "}"                                \
                 : "=" REG_##T(result), "=r"(flag)                                            \
                 : OPERAND(T, 0), OPERAND(T, 1), OPERAND(T, 2), OPERAND(FLAG, 3));            \
    out[0] = result;                                                                          \
    out[1] = flag;                                                                            \
  }
#define ADDING(name, operands, T) CARRY(name, operands, T, "add.cc.u32 t, %5, 0xffffffff; ", " addc.u32 %1, 0, 0;")
#define SUBTRACTING(name, T) CARRY(name, " %0, %2, %3;", T, "sub.cc.u32 t, 0, %5; ", " subc.u32 %1, 0, 0;")
#define CARRIES(t, T)                                \
  ADDING("add.cc" t, " %0, %2, %3;", T)              \
  ADDING("addc" t, " %0, %2, %3;", T)                \
  ADDING("addc.cc" t, " %0, %2, %3;", T)             \
  SUBTRACTING("sub.cc" t, T)                         \
  SUBTRACTING("subc" t, T)                           \
  SUBTRACTING("subc.cc" t, T)                        \
  ADDING("mad.lo.cc" t, " %0, %2, %3, %4;", T)       \
  ADDING("mad.hi.cc" t, " %0, %2, %3, %4;", T)       \
  ADDING("madc.hi" t, " %0, %2, %3, %4;", T)         \
  ADDING("madc.lo.cc" t, " %0, %2, %3, %4;", T)      \
  ADDING("madc.hi.cc" t, " %0, %2, %3, %4;", T)
CARRIES(".u32", I32)
CARRIES(".s32", I32)
CARRIES(".u64", I64)
CARRIES(".s64", I64)

// One flag serves both; PTX calls it a carry and a borrow, and does not say how the two relate.
PTX(Form(Bits, "sub.cc.u32+addc.u32"), "{.reg .u32 t; sub.cc.u32 t, %1, %2; addc.u32 %0, 0, 0;}", I32, I32, I32, NONE, NONE)
PTX(Form(Bits, "add.cc.u32+subc.u32"), "{.reg .u32 t; add.cc.u32 t, %1, %2; subc.u32 %0, 0, 0;}", I32, I32, I32, NONE, NONE)

// A 64 by 64-bit product from 32-bit limbs, with the carry alive across a chain.
CASE(Form(Exact, "madc.u32/128-bit-product").in(I32, 4).out(I32, 4)) {
  u32 r[4];
  asm volatile(
      "mul.lo.u32 %0, %4, %6; mul.hi.u32 %1, %4, %6;"
      "mad.lo.cc.u32 %1, %4, %7, %1; madc.hi.u32 %2, %4, %7, 0;"
      "mad.lo.cc.u32 %1, %5, %6, %1; madc.hi.cc.u32 %2, %5, %6, %2; addc.u32 %3, 0, 0;"
      "mad.lo.cc.u32 %2, %5, %7, %2; madc.hi.u32 %3, %5, %7, %3;"
      : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
      : OPERAND(I32, 0), OPERAND(I32, 1), OPERAND(I32, 2), OPERAND(I32, 3));
  for (int i = 0; i < 4; i++) out[i] = r[i];
}
