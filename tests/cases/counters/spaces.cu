// Accesses and kernels that the profile must not mistake. tests/counting/test_profile_counts.py derives their counts.
#include <cuda_pipeline.h>

#include "../common/case.h"

__constant__ float table[64];

extern "C" __global__ void constant_and_local(const float* in, float* out, int n) {
  float own[8];
  for (int k = 0; k < 8; ++k) own[(k + n) % 8] = table[k + n % 2];
  out[threadIdx.x] = own[n % 8];
}

// One instruction, whose even lanes read global memory and whose odd lanes read one bank.
extern "C" __global__ void generic(const float* in, float* out, int n) {
  __shared__ float own[32 * 32];
  own[32 * (threadIdx.x % 32)] = 1;
  __syncthreads();
  const float* from = threadIdx.x % 2 == n % 2 ? &in[threadIdx.x] : &own[32 * (threadIdx.x % 32)];
  asm volatile("ld.f32 %0, [%1];" : "=f"(out[threadIdx.x]) : "l"(from));
}

// The second copy reads nothing in the odd lanes.
extern "C" __global__ void async_copy(const float* in, float* out, int n) {
  __shared__ float4 own[128];
  __pipeline_memcpy_async(&own[threadIdx.x], &in[4 * threadIdx.x], 16);
  const unsigned to = __cvta_generic_to_shared(&own[64 + threadIdx.x]);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(&in[8 * threadIdx.x]), "r"(threadIdx.x % 2 ? 0 : 16));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = 1;
}

// Two matrices, whose rows are 128 bytes apart.
extern "C" __global__ void load_matrix(const float* in, float* out, int n) {
  __shared__ float4 own[32 * 8];
  if (threadIdx.x < 32) own[8 * threadIdx.x] = {};
  __syncthreads();
  unsigned low, high;
  const unsigned row = __cvta_generic_to_shared(&own[8 * (threadIdx.x % 32)]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(low), "=r"(high) : "r"(row));
  out[threadIdx.x] = low + high;
}

extern "C" __global__ void shared_atomic(const float* in, float* out, int n) {
  __shared__ int own[4];
  if (threadIdx.x < 4) own[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&own[threadIdx.x % 4], threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = own[0];
}

__device__ __noinline__ float descend(const float* in, int depth) {
  return depth == 0 ? 1 : in[threadIdx.x] * descend(in, depth - 1) + descend(in, 0);
}

extern "C" __global__ void recursive(const float* in, float* out, int n) { out[threadIdx.x] = descend(in, n); }

// The simulator would run these two as scalar code.
extern "C" __global__ void scatter_in_loop(const float* in, float* out, int n) {
#pragma unroll 1
  for (int k = 0; k < n; ++k) out[threadIdx.x % 32 * (threadIdx.x % 32) * 8 + k] = k;
}

extern "C" __global__ void tiny_block(const float* in, float* out, int n) { out[threadIdx.x] = in[threadIdx.x]; }

// Both the retries and the slots depend on the order of the blocks.
extern "C" __global__ void contended(unsigned* words, float* out) {
  unsigned seen = 0;
  if (threadIdx.x == 0) {
    for (unsigned assumed = 1; seen != assumed;) assumed = seen, seen = atomicCAS(words, assumed, assumed + 1);
  }
  out[atomicAdd(words + 1, 1 + blockIdx.x % 3) % 8192] = 1;
}

int main() {
  DeviceArray<float> in(std::vector<float>(1024, 1)), out(8192);
  for (const auto kernel : {constant_and_local, generic, async_copy, load_matrix, shared_atomic, recursive})
    kernel<<<1, 64>>>(in, out, 4);
  scatter_in_loop<<<1, 32>>>(in, out, 4);
  tiny_block<<<1, 2>>>(in, out, 4);
  DeviceArray<unsigned> words(std::vector<unsigned>(2, 0));
  contended<<<4000, 32>>>(words, out);
  finishKernels();
  return 0;
}
