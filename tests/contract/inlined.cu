__device__ __forceinline__ int next(const int* x) { return __ldg(x + 1); }

extern "C" __global__ void apply(int* x) {
  const int value = next(x);
  x[0] = 3 * value;
}
