// Approximate instructions: raw bits, special operands, and means that any fair approximation meets.
#include "../common/forms.h"

constexpr Type WIDE32 = F32.drawn(Draw::Wide), WIDE64 = F64.drawn(Draw::Wide), USUAL = F32.drawn(Draw::Signed, -4, 2);
constexpr Type ALL_F16 = F16.drawn(Draw::Every), ALL_BF16 = BF16.drawn(Draw::Every);
#define REG_WIDE32 "r"
#define REG_WIDE64 "l"
#define REG_USUAL "r"
#define REG_ALL_F16 "h"
#define REG_ALL_BF16 "h"

// The '/usual' form keeps to everyday operands, so that it can hold before the extremes do.
#define USUAL_OPERANDS(name, operands, B) \
  PTX(Form(Bits, name "/usual").launch(128, 128), name operands, F32, USUAL, B, NONE, NONE)
#define FUNCTION(op)                             \
  OP1(Approx, op ".approx.f32", F32, WIDE32)     \
  OP1(Approx, op ".approx.ftz.f32", F32, WIDE32) \
  USUAL_OPERANDS(op ".approx.ftz.f32", " %0, %1;", NONE)
FUNCTION("rcp")
FUNCTION("sqrt")
FUNCTION("rsqrt")
FUNCTION("sin")
FUNCTION("cos")
FUNCTION("lg2")
FUNCTION("ex2")
OP1(Approx, "tanh.approx.f32", F32, WIDE32)
USUAL_OPERANDS("tanh.approx.f32", " %0, %1;", NONE)

#define DIVISION(op)                \
  BINARY(Approx, op ".f32", F32)     \
  BINARY(Approx, op ".ftz.f32", F32) \
  USUAL_OPERANDS(op ".f32", " %0, %1, %2;", USUAL)
DIVISION("div.approx")
DIVISION("div.full")

// The ftz forms read only the upper word, so a NaN whose payload is all in the lower one counts as infinite.
static bool low_nan(const u64* in) { return F64.is_nan(in[0]) && (in[0] >> 32 & 0xfffff) == 0; }
#define UPPER_WORD(name) PTX(Form(Approx, name).open(low_nan), name " %0, %1;", F64, WIDE64, NONE, NONE, NONE)
UPPER_WORD("rcp.approx.ftz.f64")
UPPER_WORD("rsqrt.approx.ftz.f64")
OP1(Approx, "rsqrt.approx.f64", F64, WIDE64)

OP1(Approx, "ex2.approx.f16", F16, ALL_F16)
OP1(Approx, "tanh.approx.f16", F16, ALL_F16)
OP1(Approx, "ex2.approx.ftz.bf16", BF16, ALL_BF16)
OP1(Approx, "tanh.approx.bf16", BF16, ALL_BF16)
UNARY(Approx, "ex2.approx.f16x2", F16X2)
UNARY(Approx, "tanh.approx.f16x2", F16X2)
UNARY(Approx, "ex2.approx.ftz.bf16x2", BF16X2)
UNARY(Approx, "tanh.approx.bf16x2", BF16X2)
