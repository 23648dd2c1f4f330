// Where the assembler fuses a mul and an add or sub, neither naming a rounding mode, into one fma.
// PTX allows either result, so these are all 'bits'.
#include "../common/forms.h"

constexpr Type usual(Type t) { return t.drawn(Draw::Signed, -2, 2); }

// `text` sets x, y and z, which start as zero, from a to f. It may use t, u and v, the random predicate p,
// the count n from 1 to 4, and the address `cell`.
#define PATTERN(label, T, bits, text)                                                                        \
  CASE(Form(Bits, label).launch(4, 128).in(usual(T), 6).in(I32.drawn(Draw::Range, 1, 4)).out(T, 3)) {        \
    __shared__ u64 cells[128];                                                                               \
    Register<bits> x, y, z;                                                                                  \
    asm volatile("{.reg .b" #bits " a, b, c, d, e, f, t, u, v, x, y, z; .reg .pred p; .reg .u32 n, cell;"    \
                 "mov.b" #bits " a, %3; mov.b" #bits " b, %4; mov.b" #bits " c, %5; mov.b" #bits " d, %6;"   \
                 "mov.b" #bits " e, %7; mov.b" #bits " f, %8; mov.u32 n, %9; mov.u32 cell, %10;"             \
                 "mov.b" #bits " x, 0; mov.b" #bits " y, 0; mov.b" #bits " z, 0; setp.gt.u32 p, n, 2;" text  \
                 "mov.b" #bits " %0, x; mov.b" #bits " %1, y; mov.b" #bits " %2, z;}"                        \
                 : "=" REG_##T(x), "=" REG_##T(y), "=" REG_##T(z)                                            \
                 : OPERAND(T, 0), OPERAND(T, 1), OPERAND(T, 2), OPERAND(T, 3), OPERAND(T, 4), OPERAND(T, 5), \
                   OPERAND(I32, 6), "r"(shared_address(cells + threadIdx.x))                                 \
                 : "memory");                                                                                \
    out[0] = x, out[1] = y, out[2] = z;                                                                      \
  }

// A store that cannot be skipped keeps a branch from becoming a predicate.
#define SLOW "spin: st.volatile.shared.u32 [cell], n; sub.u32 n, n, 1; setp.ne.u32 p, n, 0; @p bra spin;"
#define AB(s) "mul." s " t, a, b;"
#define CD(s) "mul." s " u, c, d;"

#define BASIC(s, T, bits)                                                                     \
  PATTERN(s "/add", T, bits, AB(s) "add." s " x, t, c;")                                      \
  PATTERN(s "/add-commuted", T, bits, AB(s) "add." s " x, c, t;")                             \
  PATTERN(s "/sub", T, bits, AB(s) "sub." s " x, t, c;")                                      \
  PATTERN(s "/sub-from", T, bits, AB(s) "sub." s " x, c, t;")                                 \
  PATTERN(s "/neg", T, bits, AB(s) "neg." s " u, t; add." s " x, u, c;")                      \
  PATTERN(s "/abs", T, bits, AB(s) "abs." s " u, t; add." s " x, u, c;")                      \
  PATTERN(s "/uses/two-sums", T, bits, AB(s) "add." s " x, t, c; sub." s " y, d, t;")         \
  PATTERN(s "/uses/sum-and-result", T, bits, AB(s) "add." s " x, t, c; mov.b" #bits " y, t;") \
  PATTERN(s "/uses/sum-and-product", T, bits, AB(s) "add." s " x, t, c; mul." s " y, t, d;")  \
  PATTERN(s "/products/add", T, bits, AB(s) CD(s) "add." s " x, t, u;")                       \
  PATTERN(s "/products/later-first", T, bits, AB(s) CD(s) "add." s " x, u, t;")               \
  PATTERN(s "/products/sub", T, bits, AB(s) CD(s) "sub." s " x, t, u;")                       \
  PATTERN(s "/blocks/after-loop", T, bits, AB(s) SLOW "add." s " x, t, c;")
#define FULL(s, T, bits, tenth)                                                                                 \
  BASIC(s, T, bits)                                                                                             \
  PATTERN(s "/copy", T, bits, AB(s) "mov.b" #bits " u, t; add." s " x, u, c;")                                  \
  PATTERN(s "/factor-overwritten", T, bits, AB(s) "add." s " a, d, e; add." s " x, t, a;")                      \
  PATTERN(s "/three-factors", T, bits, AB(s) "mul." s " u, t, c; add." s " x, u, d;")                           \
  PATTERN(s "/second-sum", T, bits, AB(s) "add." s " u, t, c; add." s " x, u, d;")                              \
  PATTERN(s "/into-fma", T, bits, AB(s) "fma.rn." s " x, c, d, t;")                                             \
  PATTERN(s "/constant-factor", T, bits, "mul." s " t, a, " tenth "; add." s " x, t, c;")                       \
  PATTERN(s "/constant-term", T, bits, AB(s) "add." s " x, t, " tenth ";")                                      \
  PATTERN(s "/two-constants", T, bits, "mul." s " t, a, " tenth "; add." s " x, t, 1.5;")                       \
  PATTERN(s "/through-memory", T, bits,                                                                         \
          AB(s) "st.shared.b" #bits " [cell], t; ld.shared.b" #bits " u, [cell]; add." s " x, u, c;")           \
  PATTERN(s "/through-select", T, bits, AB(s) "selp.b" #bits " u, t, d, p; add." s " x, u, c;")                 \
  PATTERN(s "/uses/three-sums", T, bits, AB(s) "add." s " x, t, c; add." s " y, t, d; add." s " z, t, e;")      \
  PATTERN(s "/uses/six-sums", T, bits,                                                                          \
          AB(s) "add." s " x, t, c; add." s " y, t, d; add." s " z, t, e;"                                      \
          "add." s " x, x, t; add." s " y, y, t; add." s " z, z, t;")                                           \
  PATTERN(s "/uses/sum-and-rounded-sum", T, bits, AB(s) "add." s " x, t, c; add.rn." s " y, t, d;")             \
  PATTERN(s "/uses/sum-and-comparison", T, bits,                                                                \
          AB(s) "setp.gt." s " p, t, d; add." s " x, t, c; @p mov.b" #bits " y, d;")                            \
  PATTERN(s "/uses/computed-twice", T, bits, AB(s) "mul." s " y, a, b; add." s " x, t, c;")                     \
  PATTERN(s "/products/first-kept", T, bits, AB(s) CD(s) "add." s " x, t, u; mov.b" #bits " y, t;")             \
  PATTERN(s "/products/second-kept", T, bits, AB(s) CD(s) "add." s " x, t, u; mov.b" #bits " y, u;")            \
  PATTERN(s "/products/first-in-two-sums", T, bits, AB(s) CD(s) "add." s " x, t, u; add." s " y, t, e;")        \
  PATTERN(s "/products/second-in-two-sums", T, bits, AB(s) CD(s) "add." s " x, t, u; add." s " y, u, e;")       \
  PATTERN(s "/products/butterfly", T, bits, AB(s) CD(s) "add." s " x, t, u; sub." s " y, t, u;")                \
  PATTERN(s "/products/three", T, bits, AB(s) CD(s) "mul." s " v, e, f; add." s " x, t, u; add." s " x, x, v;") \
  PATTERN(s "/guard/on-sum", T, bits, AB(s) "@p add." s " x, t, c;")                                            \
  PATTERN(s "/guard/on-product", T, bits, "mov.b" #bits " t, d; @p " AB(s) "add." s " x, t, c;")                \
  PATTERN(s "/blocks/barrier", T, bits, AB(s) "bar.sync 0; add." s " x, t, c;")                                 \
  PATTERN(s "/blocks/short-branch", T, bits, AB(s) "@p bra done; add." s " x, t, c; done:")                     \
  PATTERN(s "/blocks/long-branch", T, bits, AB(s) "@p bra done;" SLOW "add." s " x, t, c; done:")               \
  PATTERN(s "/blocks/both-branches", T, bits,                                                                   \
          AB(s) "@p bra other; add." s " x, t, c;" SLOW "bra done; other: sub." s " x, t, d; done:")            \
  PATTERN(s "/blocks/here-and-later", T, bits, AB(s) "add." s " x, t, c;" SLOW "add." s " y, t, d;")            \
  PATTERN(s "/blocks/merged-products", T, bits,                                                                 \
          AB(s) "@p bra done;" SLOW "mul." s " t, d, e; done: add." s " x, t, c;")                              \
  PATTERN(s "/blocks/loop-invariant", T, bits,                                                                  \
          AB(s) "mov.b" #bits " x, c; again: add." s " x, x, t; sub.u32 n, n, 1; setp.ne.u32 p, n, 0; @p bra again;")
FULL("f32", F32, 32, "0f3DCCCCCD")
FULL("f64", F64, 64, "0d3FB999999999999A")
BASIC("f16", F16, 16)
BASIC("f16x2", F16X2, 32)
BASIC("bf16", BF16, 16)
BASIC("bf16x2", BF16X2, 32)

PATTERN("f32/ftz/both", F32, 32, "mul.ftz.f32 t, a, b; add.ftz.f32 x, t, c;")
PATTERN("f32/ftz/product", F32, 32, "mul.ftz.f32 t, a, b; add.f32 x, t, c;")
PATTERN("f32/ftz/sum", F32, 32, "mul.f32 t, a, b; add.ftz.f32 x, t, c;")
PATTERN("f32/sat/product", F32, 32, "mul.sat.f32 t, a, b; add.f32 x, t, c;")
PATTERN("f32/sat/sum", F32, 32, "mul.f32 t, a, b; add.sat.f32 x, t, c;")

// An approximate quotient ends in a product, which a sum may absorb.
PATTERN("f32/div.approx", F32, 32, "div.approx.ftz.f32 t, a, b; add.ftz.f32 x, t, c;")
PATTERN("f32/div.full", F32, 32, "div.full.f32 t, a, b; add.f32 x, t, c;")
