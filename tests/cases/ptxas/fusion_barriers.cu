// What keeps a product from fusing into a sum: that which lies between them, or the factors of one made before a loop.
#include "../common/case.h"

#define KERNEL(name) \
  __global__ void name(const float* __restrict__ v, float* out, const double* __restrict__ w, int n, float a, double x)
#define ACROSS(name, between)                                                \
  KERNEL(name) {                                                             \
    float product;                                                           \
    asm volatile("mul.f32 %0, %1, %2;" : "=f"(product) : "f"(v[0]), "f"(v[1])); \
    between;                                                                 \
    asm volatile("sub.f32 %0, %1, 0f3F800002;" : "=f"(out[0]) : "f"(product)); \
  }
#define COMPUTE(type, text, kind, ...)                    \
  {                                                       \
    type result;                                          \
    asm volatile(text : "=" kind(result) : __VA_ARGS__); \
    out[1] = result;                                      \
  }

__device__ __noinline__ void other(float* out) { out[1] = 1; }

ACROSS(nothing, )
ACROSS(div_rn, COMPUTE(float, "div.rn.f32 %0, %1, %2;", "f", "f"(v[4]), "f"(v[3])))
ACROSS(div_full, COMPUTE(float, "div.full.f32 %0, %1, %2;", "f", "f"(v[4]), "f"(v[3])))
ACROSS(rcp_rn, COMPUTE(float, "rcp.rn.f32 %0, %1;", "f", "f"(v[4])))
ACROSS(sqrt_rn, COMPUTE(float, "sqrt.rn.f32 %0, %1;", "f", "f"(v[4])))
ACROSS(sqrt_approx, COMPUTE(float, "sqrt.approx.f32 %0, %1;", "f", "f"(v[4])))
ACROSS(div_f64, COMPUTE(double, "div.rn.f64 %0, %1, %2;", "d", "d"(w[4]), "d"(w[3])))
ACROSS(sqrt_f64, COMPUTE(double, "sqrt.rn.f64 %0, %1;", "d", "d"(w[4])))
ACROSS(rcp_f64, COMPUTE(double, "rcp.rn.f64 %0, %1;", "d", "d"(w[4])))
ACROSS(rsqrt_f64, COMPUTE(double, "rsqrt.approx.f64 %0, %1;", "d", "d"(w[4])))
ACROSS(div_s32, COMPUTE(int, "div.s32 %0, %1, %2;", "r", "r"(threadIdx.x), "r"(n)))
ACROSS(div_u32, COMPUTE(int, "div.u32 %0, %1, %2;", "r", "r"(threadIdx.x), "r"(n)))
ACROSS(div_s64, COMPUTE(long, "div.s64 %0, %1, %2;", "l", "l"(v), "l"(long{n})))
ACROSS(call, other(out))
ACROSS(shuffle, out[1] = __shfl_sync(1, a, 0))
ACROSS(atomic, atomicAdd(out + 1, a))
ACROSS(syncwarp, __syncwarp(1))

#define IN_LOOP(name, product, row)                                                \
  KERNEL(name) {                                                                   \
    const auto made = product;                                                     \
    for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = made - row[2 + i]; \
  }

IN_LOOP(parameters, (a * a), v)
IN_LOOP(loaded, (v[0] * v[1]), v)
IN_LOOP(one_parameter, (a * v[1]), v)
IN_LOOP(literal, ((1 + 0x1p-23f) * v[1]), v)
IN_LOOP(doubles, (x * x), w)

int main() {
  // The rounded product is the addend, so only a fused one leaves something.
  constexpr float kFactor = 1 + 0x1p-23f;
  DeviceArray<float> v(std::vector<float>{kFactor, kFactor, 1 + 0x1p-22f, 1, 1}), out(2);
  DeviceArray<double> w(std::vector<double>{0, 0, 1 + 0x1p-51, 1, 1});
#define REPORT(name)                                        \
  name<<<1, 1>>>(v, out, w, 1, kFactor, 1 + 0x1p-52); \
  finishKernels();                                        \
  printText(#name, out.host()[0] == 0 ? "apart" : "fused");
  REPORT(nothing) REPORT(div_rn) REPORT(div_full) REPORT(rcp_rn) REPORT(sqrt_rn) REPORT(sqrt_approx) REPORT(div_f64) REPORT(sqrt_f64)
  REPORT(rcp_f64) REPORT(rsqrt_f64) REPORT(div_s32) REPORT(div_u32) REPORT(div_s64) REPORT(call) REPORT(shuffle) REPORT(atomic)
  REPORT(syncwarp) REPORT(parameters) REPORT(loaded) REPORT(one_parameter) REPORT(literal) REPORT(doubles)
  return exitStatus();
}
