// Approximate instructions across all their inputs, which reaches every row of the unit's tables; and on constants,
// which ptxas works out itself. tools/sfu/hash.cu takes every input.
#include "../common/forms.h"

// Half of the steps cross every exponent, and half stay between 2^-8 and 2^8.
#define SWEEP(name, Word, constraint, input)                                 \
  CASE(Form(Bits, name "/sweep").in(I32).out(I32).launch(8, 128)) {          \
    u32 hash = 0;                                                            \
    _Pragma("unroll 1") for (u32 step = 0; step < 128; ++step) {             \
      const u32 any = (thread_in_grid() * 128 + step) * 32771;               \
      const u32 x = step & 1 ? any : 0x3b800000 + (any >> 5) + (step << 30 & 0x80000000); \
      Word result;                                                           \
      asm(name " %0, %1;" : "=" constraint(result) : constraint(input));     \
      hash = stir(stir(hash, u32(result)), u32(u64(result) >> 32));          \
    }                                                                        \
    out[0] = hash;                                                           \
  }
#define SINGLE(name) SWEEP(name, u32, "r", x)
#define DOUBLE(name) SWEEP(name, u64, "l", u64(x) << 32 | stir(x, x))

#define ON_CONSTANT(i, text) asm volatile(text : "=r"(results[i]) : "r"(u32(in[0])));
#define ON_CONSTANTS(name, before)                                           \
  CASE(Form(Bits, name "/constants").in(F32).out(F32, 8).launch(1, 128)) {   \
    u32 results[8];                                                          \
    ON_CONSTANT(0, name before "0f40400000;")                                \
    ON_CONSTANT(1, name before "0f41f80000;")                                \
    ON_CONSTANT(2, name before "0f3f2a1234;")                                \
    ON_CONSTANT(3, name before "0fbfb504f3;")                                \
    ON_CONSTANT(4, name before "0f00400003;")                                \
    ON_CONSTANT(5, name before "0f7f000001;")                                \
    ON_CONSTANT(6, name before "0fc3051234;")                                \
    ON_CONSTANT(7, name before "0f00000000;")                                \
    for (int i = 0; i < 8; ++i) out[i] = results[i];                         \
  }

#define FUNCTION(op)                                                         \
  SINGLE(op ".approx.f32") SINGLE(op ".approx.ftz.f32")                      \
  ON_CONSTANTS(op ".approx.f32", " %0, ") ON_CONSTANTS(op ".approx.ftz.f32", " %0, ")
FUNCTION("rcp")
FUNCTION("sqrt")
FUNCTION("rsqrt")
FUNCTION("sin")
FUNCTION("cos")
FUNCTION("lg2")
FUNCTION("ex2")
SINGLE("tanh.approx.f32")
DOUBLE("rcp.approx.ftz.f64")
DOUBLE("rsqrt.approx.ftz.f64")
DOUBLE("rsqrt.approx.f64")
ON_CONSTANTS("tanh.approx.f32", " %0, ")
ON_CONSTANTS("div.approx.f32", " %0, %1, ")
ON_CONSTANTS("div.approx.ftz.f32", " %0, %1, ")
ON_CONSTANTS("div.full.f32", " %0, %1, ")
ON_CONSTANTS("div.full.ftz.f32", " %0, %1, ")
