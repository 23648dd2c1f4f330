// Grid-stride loops, vector loads, integer arithmetic, conversions, math functions, memset and device-to-device copies.
#include "../common/case.h"

constexpr int kCount = 5003;

__global__ void saxpy(int count, float a, const float* __restrict__ x, float* y) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) y[i] = a * x[i] + y[i];
}

__global__ void addQuads(int quads, const float4* a, const float4* b, float4* sum) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < quads) sum[i] = make_float4(a[i].x + b[i].x, a[i].y + b[i].y, a[i].z + b[i].z, a[i].w + b[i].w);
}

__host__ __device__ long long mixIntegers(int a, int b) {
  const int divisor = b | 1;
  const unsigned bitsOfA = a;
  const unsigned rotated = (bitsOfA << (b & 31)) | (bitsOfA >> (-b & 31));
  const long long wide = static_cast<long long>(a) * b;
  return a / divisor + 3ll * (a % divisor) + (a >> 3) + rotated + wide / 1000003 + static_cast<short>(a) +
         static_cast<signed char>(b) + bitsOfA / 10 + (a < b ? a : b) + static_cast<int>(a * 0.25f);
}

__global__ void integerKernel(const int* a, const int* b, long long* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = mixIntegers(a[i], b[i]);
}

// Every operation here is correctly rounded, so every implementation gives the same bits.
__host__ __device__ float roundedOnly(float x, float y) {
  return fmaf(sqrtf(fabsf(x)), y / (fabsf(x) + 1.0f), floorf(x)) - fminf(rintf(y), ceilf(x));
}

__global__ void roundedKernel(const float* x, const float* y, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = roundedOnly(x[i], y[i]);
}

constexpr int kFunctions = 6;
const char* const kFunctionNames[kFunctions] = {"exp", "log", "sin", "tanh", "pow", "atan2"};

template <class T>
__host__ __device__ T evaluate(int function, T x, T y) {
  switch (function) {
    case 0: return exp(x);
    case 1: return log(fabs(x) + T(0.5));
    case 2: return sin(x * 8);
    case 3: return tanh(x);
    case 4: return pow(fabs(x) + 1, y);
    default: return atan2(x, y);
  }
}

template <class T>
__global__ void mathKernel(int function, const float* x, const float* y, T* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = evaluate<T>(function, x[i], y[i]);
}

int main() {
  Random random(1);
  const auto x = random.floats(kCount, -4, 4), y = random.floats(kCount, -2, 2);
  const int blocks = ceilDiv(kCount, 128);
  DeviceArray<float> dx(x), dy(y), out(kCount);
  std::vector<double> near(kCount);
  std::vector<float> same(kCount);

  CHECK(cudaMemcpy(out, dy, dy.bytes(), cudaMemcpyDeviceToDevice));
  saxpy<<<7, 96>>>(kCount, 1.7f, dx, out);
  finishKernels();
  for (int i = 0; i < kCount; ++i) near[i] = 1.7 * x[i] + y[i];
  reportNear("saxpy", out.host(), near, 1e-5);

  out.fillBytes(0);
  addQuads<<<ceilDiv(kCount / 4, 64), 64>>>(kCount / 4, reinterpret_cast<float4*>(dx.get()),
                                            reinterpret_cast<float4*>(dy.get()), reinterpret_cast<float4*>(out.get()));
  finishKernels();
  for (int i = 0; i < kCount / 4 * 4; ++i) same[i] = x[i] + y[i];
  reportEqual("quads", out.host(), same);

  roundedKernel<<<blocks, 128>>>(dx, dy, out);
  finishKernels();
  for (int i = 0; i < kCount; ++i) same[i] = roundedOnly(x[i], y[i]);
  reportEqual("rounded", out.host(), same);

  const auto a = random.integers<int>(kCount, -2000000000, 2000000000), b = random.integers<int>(kCount, -70000, 70000);
  DeviceArray<int> da(a), db(b);
  DeviceArray<long long> mixed(kCount);
  integerKernel<<<blocks, 128>>>(da, db, mixed);
  finishKernels();
  std::vector<long long> wantMixed(kCount);
  for (int i = 0; i < kCount; ++i) wantMixed[i] = mixIntegers(a[i], b[i]);
  reportEqual("integers", mixed.host(), wantMixed);

  DeviceArray<double> wide(kCount);
  for (int function = 0; function < kFunctions; ++function) {
    mathKernel<float><<<blocks, 128>>>(function, dx, dy, out);
    mathKernel<double><<<blocks, 128>>>(function, dx, dy, wide);
    finishKernels();
    for (int i = 0; i < kCount; ++i) near[i] = evaluate<double>(function, x[i], y[i]);
    reportNear(std::string("f32.") + kFunctionNames[function], out.host(), near, 1e-5);
    reportNear(std::string("f64.") + kFunctionNames[function], wide.host(), near, 1e-13);
  }
  return exitStatus();
}
