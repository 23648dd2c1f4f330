// A bit of everything, with no header, for nvcc, NVRTC and clang.
#ifdef __clang__
#include <__clang_cuda_builtin_vars.h>
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __shfl_xor_sync(mask, value, lanes) __nvvm_shfl_sync_bfly_f32(mask, value, lanes, 31)
#define atomicAdd __nvvm_atom_add_gen_i
#endif

struct Pair {
  char tag;
  double value;
};

struct Step {
  __device__ virtual float apply(float x) const { return x + 1; }
};

struct Halve : Step {
  __device__ float apply(float x) const override { return x / 2; }
};

__constant__ short kWeights[4] = {3, -5, 7, 11};

__device__ __attribute__((noinline)) Pair descend(Pair pair, int depth) {
  if (depth == 0) return pair;
  const Pair inner = descend({static_cast<char>(pair.tag + 1), pair.value * 3}, depth - 1);
  return {inner.tag, inner.value - pair.tag};
}

extern "C" __global__ void mixed(const float* in, float* out) {
  __shared__ float tile[128];
  __shared__ int negatives;
  const int thread = threadIdx.x, index = blockIdx.x * blockDim.x + thread;
  if (thread == 0) negatives = 0;
  tile[thread] = in[index];
  __syncthreads();
  if (tile[127 - thread] < 0) atomicAdd(&negatives, 1);
  __syncthreads();

  float own[8];
  for (int i = 0; i < 8; ++i) own[i] = in[index * 8 + i] * kWeights[i % 4];
  const Step step;
  const Halve halve;
  float sum = (thread % 3 ? &step : &halve)->apply(own[negatives % 8]);
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  const Pair pair = descend({static_cast<char>(thread), sum}, thread % 4);
  out[index] = static_cast<float>(pair.value + pair.tag) / (negatives + 1);
}
