// Logic, shifts, bit fields, byte permutes, integer comparison and selection, predicates and immediates.
#include "../common/forms.h"

#define LOGIC(bits, T)                        \
  BINARY(Exact, "and.b" bits, T)              \
  BINARY(Exact, "or.b" bits, T)               \
  BINARY(Exact, "xor.b" bits, T)              \
  UNARY(Exact, "not.b" bits, T)               \
  UNARY(Exact, "cnot.b" bits, T)              \
  OP2(Exact, "shl.b" bits, T, T, SHIFT)       \
  OP2(Exact, "shr.b" bits, T, T, SHIFT)       \
  OP2(Exact, "shr.u" bits, T, T, SHIFT)       \
  OP2(Exact, "shr.s" bits, T, T, SHIFT)       \
  OP3(Exact, "slct.b" bits ".s32", T, T, T, I32) \
  PTX(Form(Exact, "selp.b" bits), "{.reg .pred p; setp.ne.u32 p, %3, 0; selp.b" bits " %0, %1, %2, p;}", T, T, T, FLAG, NONE)
LOGIC("16", I16)
LOGIC("32", I32)
LOGIC("64", I64)

#define FIELDS(bits, T)                                   \
  OP1(Exact, "popc.b" bits, I32, T)                       \
  OP1(Exact, "clz.b" bits, I32, T)                        \
  UNARY(Exact, "brev.b" bits, T)                          \
  OP1(Exact, "bfind.u" bits, I32, T)                      \
  OP1(Exact, "bfind.s" bits, I32, T)                      \
  OP1(Exact, "bfind.shiftamt.u" bits, I32, T)             \
  OP1(Exact, "bfind.shiftamt.s" bits, I32, T)             \
  OP3(Exact, "bfe.u" bits, T, T, POSITION, POSITION)      \
  OP3(Exact, "bfe.s" bits, T, T, POSITION, POSITION)      \
  OP4(Exact, "bfi.b" bits, T, T, T, POSITION, POSITION)   \
  PTX(Form(Bits, "bfe.u" bits "/past-255"), "bfe.u" bits " %0, %1, %2, %3;", T, T, SHIFT, SHIFT, NONE) \
  PTX(Form(Bits, "bfi.b" bits "/past-255"), "bfi.b" bits " %0, %1, %2, %3, %4;", T, T, T, SHIFT, SHIFT)
FIELDS("32", I32)
FIELDS("64", I64)

constexpr Type BIT = I32.drawn(Draw::Range, 0, 31), STEPS = I32.drawn(Draw::Range, -12, 12);
#define REG_BIT "r"
#define REG_STEPS "r"
OP3(Exact, "fns.b32", I32, I32, BIT, STEPS)

#define MODES(mode)                                      \
  OP2(Exact, "bmsk" mode ".b32", I32, SHIFT, SHIFT)      \
  OP2(Exact, "szext" mode ".u32", I32, I32, SHIFT)       \
  OP2(Exact, "szext" mode ".s32", I32, I32, SHIFT)       \
  OP3(Exact, "shf.l" mode ".b32", I32, I32, I32, SHIFT)  \
  OP3(Exact, "shf.r" mode ".b32", I32, I32, I32, SHIFT)
MODES(".clamp")
MODES(".wrap")

TERNARY(Exact, "prmt.b32", I32)
TERNARY(Exact, "prmt.b32.f4e", I32)
TERNARY(Exact, "prmt.b32.b4e", I32)
TERNARY(Exact, "prmt.b32.rc8", I32)
TERNARY(Exact, "prmt.b32.ecl", I32)
TERNARY(Exact, "prmt.b32.ecr", I32)
TERNARY(Exact, "prmt.b32.rc16", I32)

#define LOP3(table) PTX(Form(Exact, "lop3.b32/" table), "lop3.b32 %0, %1, %2, %3, " table ";", I32, I32, I32, I32, NONE)
LOP3("0x00") LOP3("0x01") LOP3("0x1a") LOP3("0x6a") LOP3("0x80") LOP3("0x96") LOP3("0xca") LOP3("0xe8") LOP3("0xff")
#define LOP3_PREDICATE(op)                                                                                 \
  PTX(Form(Exact, "lop3" op ".b32"),                                                                       \
      "{.reg .pred p, q; setp.ne.u32 q, %4, 0; lop3" op ".b32 %0|p, %1, %2, %3, 0x40, q; @p not.b32 %0, %0;}", \
      I32, I32, I32, I32, FLAG)
LOP3_PREDICATE(".and")
LOP3_PREDICATE(".or")

#define COMPARE(bits, T)                                                                      \
  SETP("setp.eq.b" bits, T) SETP("setp.ne.s" bits, T) SETP("setp.lt.s" bits, T)               \
  SETP("setp.le.s" bits, T) SETP("setp.gt.s" bits, T) SETP("setp.ge.s" bits, T)               \
  SETP("setp.lt.u" bits, T) SETP("setp.lo.u" bits, T) SETP("setp.ls.u" bits, T)               \
  SETP("setp.hi.u" bits, T) SETP("setp.hs.u" bits, T)                                         \
  SETP_PAIR("setp.lt.and.s" bits, T, "") SETP_PAIR("setp.ge.or.u" bits, T, "!")               \
  SETP_PAIR("setp.eq.xor.b" bits, T, "")                                                      \
  OP2(Exact, "set.lt.u32.s" bits, I32, T, T) OP2(Exact, "set.hs.s32.u" bits, I32, T, T)       \
  OP2(Exact, "set.ne.f32.b" bits, F32, T, T)
COMPARE("16", I16)
COMPARE("32", I32)
COMPARE("64", I64)

#define PREDICATES(name, operands)                                                            \
  PTX(Form(Exact, name),                                                                      \
      "{.reg .pred p, a, b; setp.ne.u32 a, %1, 0; setp.ne.u32 b, %2, 0; " name operands " selp.u32 %0, 1, 0, p;}", \
      I32, FLAG, FLAG, NONE, NONE)
PREDICATES("and.pred", " p, a, b;")
PREDICATES("or.pred", " p, a, b;")
PREDICATES("xor.pred", " p, a, b;")
PREDICATES("not.pred", " p, a;")
PREDICATES("mov.pred", " p, b;")

// Packing and unpacking, and the spellings of operands that a parser must know.
#define SYNTAX(label, text, R, A, B) PTX(Form(Exact, label), text, R, A, B, NONE, NONE)
SYNTAX("mov.b32/pack", "mov.b32 %0, {%1, %2};", I32, I16, I16)
SYNTAX("mov.b64/pack", "mov.b64 %0, {%1, %2};", I64, I32, I32)
SYNTAX("mov.b64/sink", "mov.b64 {_, %0}, %1;", I32, I64, NONE)
SYNTAX("mov.b64/quarters", "{.reg .b16 h<4>; mov.b64 {h0, h1, h2, h3}, %1; mov.b64 %0, {h2, h0, h3, h1};}", I64, I64, NONE)
SYNTAX("mov.b32/bytes", "{.reg .b8 b<4>; mov.b32 {b0, b1, b2, b3}, %1; mov.b32 %0, {b3, b0, b2, b1};}", I32, I32, NONE)
SYNTAX("mov.b128", "{.reg .b128 w; .reg .b64 a, b; mov.b128 w, {%1, %2}; mov.b128 {a, b}, w; sub.u64 %0, b, a;}", I64, I64, I64)
SYNTAX("mov.v2.u32/elements", "{.reg .v2 .u32 v; mov.v2.u32 v, {%1, %2}; sub.u32 %0, v.y, v.x;}", I32, I32, I32)
SYNTAX("immediate/radixes", "{.reg .u32 t; mad.lo.u32 t, %1, 017, 0b1011; mad.lo.s32 %0, t, -3, 0xFFU;}", I32, I32, NONE)
SYNTAX("immediate/expression", "add.s32 %0, %1, (3 << 4) - 7 * 2 + (~5 & 12) + (2 > 1 ? 100 : 200);", I32, I32, NONE)
SYNTAX("immediate/floats", "fma.rn.f32 %0, %1, 0f3DCCCCCD, -1.25e-1;", F32, F32, NONE)
SYNTAX("scope/shadowing", "{.reg .u32 t; mov.u32 t, %1; {.reg .u32 t; mov.u32 t, %2; shl.b32 %0, t, 1;} sub.u32 %0, %0, t;}", I32, I32, I32)
SYNTAX("guard/negated", "{.reg .pred p; setp.lt.s32 p, %1, %2; mov.u32 %0, 7; @!p sub.u32 %0, %1, %2;}", I32, I32, I32)
