// The CUDA math library. The compiler expands each function into PTX, so these are long mixed sequences.
#include "../common/forms.h"

static __device__ u64 raw(float x) { return __float_as_uint(x); }
static __device__ u64 raw(double x) { return __double_as_longlong(x); }
static __device__ u64 raw(int x) { return u32(x); }
static __device__ u64 raw(s64 x) { return x; }
#define VALUE_F32(word) __uint_as_float(word)
#define VALUE_F64(word) __longlong_as_double(word)

// `expression` sees x, y and z of type T, of which the first `n` differ.
#define FUNCTION(kind, label, expression, R, T, n)                                                  \
  CASE(Form(kind, label).in(T, n).out(R).random(512)) {                                             \
    [[maybe_unused]] auto x = VALUE_##T(in[0]), y = VALUE_##T(in[1 % n]), z = VALUE_##T(in[2 % n]); \
    out[0] = raw(expression);                                                                       \
  }
#define ONE(kind, f, T) FUNCTION(kind, #f, f(x), T, T, 1)
#define TWO(kind, f, T) FUNCTION(kind, #f, f(x, y), T, T, 2)
#define BOTH(X, kind, name) X(kind, name##f, F32) X(kind, name, F64)

#define INEXACT(f) BOTH(ONE, Library, f)
INEXACT(exp) INEXACT(exp2) INEXACT(exp10) INEXACT(expm1) INEXACT(log) INEXACT(log2) INEXACT(log10) INEXACT(log1p)
INEXACT(sin) INEXACT(cos) INEXACT(tan) INEXACT(sinpi) INEXACT(cospi) INEXACT(asin) INEXACT(acos) INEXACT(atan)
INEXACT(sinh) INEXACT(cosh) INEXACT(tanh) INEXACT(asinh) INEXACT(acosh) INEXACT(atanh)
INEXACT(rsqrt) INEXACT(cbrt) INEXACT(rcbrt) INEXACT(tgamma) INEXACT(lgamma)
INEXACT(erf) INEXACT(erfc) INEXACT(erfinv) INEXACT(erfcinv) INEXACT(erfcx) INEXACT(normcdf) INEXACT(normcdfinv)
INEXACT(j0) INEXACT(j1) INEXACT(y0) INEXACT(y1) INEXACT(cyl_bessel_i0)
BOTH(TWO, Library, pow)
BOTH(TWO, Library, atan2)
BOTH(TWO, Library, hypot)
BOTH(TWO, Library, rhypot)
FUNCTION(Library, "sincosf", (sincosf(x, &y, &z), __fadd_rn(y, z)), F32, F32, 1)
FUNCTION(Library, "sincos", (sincos(x, &y, &z), __dadd_rn(y, z)), F64, F64, 1)

ONE(Library, __expf, F32) ONE(Library, __exp10f, F32) ONE(Library, __logf, F32) ONE(Library, __log10f, F32)
ONE(Library, __sinf, F32) ONE(Library, __cosf, F32) ONE(Bits, __tanf, F32)
TWO(Library, __powf, F32) TWO(Library, __fdividef, F32)

// These have one right answer.
#define ROUNDED(f) BOTH(ONE, Exact, f)
ROUNDED(sqrt) ROUNDED(floor) ROUNDED(ceil) ROUNDED(trunc) ROUNDED(round) ROUNDED(rint) ROUNDED(logb)
BOTH(TWO, Exact, fmod)
BOTH(TWO, Exact, remainder)
BOTH(TWO, Exact, fdim)
BOTH(TWO, Exact, nextafter)
ONE(Exact, __frsqrt_rn, F32)
ONE(Exact, __saturatef, F32)

#define PARTS(f, T)                                                                                                \
  FUNCTION(Exact, "ilogb" #f, ilogb##f(x), I32, T, 1)                                                              \
  FUNCTION(Exact, "llround" #f, llround##f(x), I64, T, 1)                                                          \
  FUNCTION(Exact, "modf" #f, modf##f(x, &y), T, T, 1)                                                              \
  CASE(Form(Exact, "frexp" #f).in(T).out(T, 2).random(512)) {                                                      \
    int exponent;                                                                                                  \
    out[0] = raw(frexp##f(VALUE_##T(in[0]), &exponent));                                                           \
    out[1] = u16(exponent);                                                                                        \
  }                                                                                                                \
  CASE(Form(Exact, "ldexp" #f).in(T).in(I32.drawn(Draw::Range, -2 * T.bias(), 2 * T.bias())).out(T).random(512)) { \
    out[0] = raw(ldexp##f(VALUE_##T(in[0]), int(in[1])));                                                          \
  }
PARTS(f, F32)
PARTS(, F64)
