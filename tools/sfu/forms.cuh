// Every approximate instruction as a function of one 32-bit input, for dump.cu and hash.cu.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>

using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

// What does not fit in the input, a dividend or a lower word, is drawn from it.
__device__ inline u32 scramble(u32 x) {
  x = (x ^ x >> 16) * 0x9e3779b1;
  x = (x ^ x >> 15) * 0x2c1b3c6d;
  return x ^ x >> 16;
}

#define DEFINE_FORM(type, text, Result, operands, result, ...) \
  struct type {                                                \
    static constexpr const char* kName = text;                 \
    __device__ u64 operator()(u32 x) const {                   \
      Result d;                                                \
      asm(text operands : result(d) : __VA_ARGS__);            \
      return d;                                                \
    }                                                          \
  };
#define WORD(type, text) DEFINE_FORM(type, text, u32, " %0, %1;", "=r", "r"(x))
#define HALF(type, text) DEFINE_FORM(type, text, u16, " %0, %1;", "=h", "h"(static_cast<u16>(x)))
#define DOUBLE(type, text) DEFINE_FORM(type, text, u64, " %0, %1;", "=l", "l"(u64{x} << 32 | scramble(x)))
#define DIVISION(type, text) DEFINE_FORM(type, text, u32, " %0, %1, %2;", "=r", "r"(scramble(x)), "r"(x))

#define WITH_FTZ(KIND, type, text) KIND(type, text ".f32") KIND(type##Ftz, text ".ftz.f32")
#define FORMS(WORD, HALF, DOUBLE, DIVISION)  \
  WITH_FTZ(WORD, Rcp, "rcp.approx")          \
  WITH_FTZ(WORD, Rsqrt, "rsqrt.approx")      \
  WITH_FTZ(WORD, Sqrt, "sqrt.approx")        \
  WITH_FTZ(WORD, Ex2, "ex2.approx")          \
  WITH_FTZ(WORD, Lg2, "lg2.approx")          \
  WITH_FTZ(WORD, Sin, "sin.approx")          \
  WITH_FTZ(WORD, Cos, "cos.approx")          \
  WORD(Tanh, "tanh.approx.f32")              \
  WITH_FTZ(DIVISION, Div, "div.approx")      \
  WITH_FTZ(DIVISION, DivFull, "div.full")    \
  DOUBLE(RcpUpper, "rcp.approx.ftz.f64")     \
  DOUBLE(RsqrtUpper, "rsqrt.approx.ftz.f64") \
  DOUBLE(RsqrtDouble, "rsqrt.approx.f64")    \
  HALF(Ex2Half, "ex2.approx.f16")            \
  HALF(Ex2Bfloat, "ex2.approx.ftz.bf16")     \
  HALF(TanhHalf, "tanh.approx.f16")          \
  HALF(TanhBfloat, "tanh.approx.bf16")       \
  WORD(Ex2Halves, "ex2.approx.f16x2")        \
  WORD(Ex2Bfloats, "ex2.approx.ftz.bf16x2")  \
  WORD(TanhHalves, "tanh.approx.f16x2")      \
  WORD(TanhBfloats, "tanh.approx.bf16x2")

FORMS(WORD, HALF, DOUBLE, DIVISION)

template <class Visitor>
void for_each_form(Visitor visit) {
#define VISIT(type, text) visit(type{});
  FORMS(VISIT, VISIT, VISIT, VISIT)
}

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
  std::exit(1);
}
