// Textbook access patterns, one to a kernel, whose profiler counters are in patterns.counters.tsv.
// Each access has its own instruction and a result that is stored, so ptxas can neither merge nor remove it.
#include "../common/case.h"

constexpr int kBlocks = 2, kThreads = 128, kCount = kBlocks * kThreads, kWords = 32 * kCount;

struct Point {
  float x, y, z;
};

__device__ int threadNumber() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Each thread writes one slot, and reads the slot of the same lane in the next warp.
template <class T, int Stride>
__device__ void throughShared(const float* in, float* out) {
  __shared__ T slots[kThreads * Stride];
  slots[threadIdx.x * Stride] = reinterpret_cast<const T*>(in)[threadNumber()];
  __syncthreads();
  reinterpret_cast<T*>(out)[threadNumber()] = slots[(threadIdx.x + 32) % kThreads * Stride];
}

// The loop keeps ptxas from turning a branch around it into predicates.
__device__ float repeated(float value, float factor, int times) {
#pragma unroll 1
  do value = value * factor + 1;
  while (--times > 0);
  return value;
}

// All kernels take the same arguments. `picks` has random numbers below 1024.
#define KERNEL(name) extern "C" __global__ void name(const float* in, const int* picks, float* out)

KERNEL(coalesced) { out[threadNumber()] = in[threadNumber()]; }
KERNEL(load_stride_2) { out[threadNumber()] = in[2 * threadNumber()]; }
KERNEL(store_stride_32) { out[32 * threadNumber()] = in[threadNumber()]; }
KERNEL(misaligned) { out[threadNumber() + 3] = in[threadNumber() + 1]; }
KERNEL(broadcast) { out[threadNumber()] = in[threadNumber() / 32]; }
KERNEL(gather) { out[threadNumber()] = in[picks[threadNumber()]]; }
KERNEL(vector_float4) {
  reinterpret_cast<float4*>(out)[threadNumber()] = reinterpret_cast<const float4*>(in)[threadNumber()];
}

KERNEL(array_of_structs) {
  const Point point = reinterpret_cast<const Point*>(in)[threadNumber()];
  out[threadNumber()] = point.x + point.y + point.z;
}

KERNEL(partial_warps) {
  if (threadNumber() < 70) out[threadNumber()] = in[threadNumber()];
}

KERNEL(shared_4_stride_1) { throughShared<float, 1>(in, out); }
KERNEL(shared_4_stride_2) { throughShared<float, 2>(in, out); }
KERNEL(shared_4_stride_32) { throughShared<float, 32>(in, out); }
KERNEL(shared_8_stride_1) { throughShared<double, 1>(in, out); }
KERNEL(shared_8_stride_4) { throughShared<double, 4>(in, out); }
KERNEL(shared_16_stride_1) { throughShared<float4, 1>(in, out); }
KERNEL(shared_16_stride_2) { throughShared<float4, 2>(in, out); }

KERNEL(shared_16_broadcast) {
  __shared__ float4 slots[kThreads];
  slots[threadIdx.x] = reinterpret_cast<const float4*>(in)[threadNumber()];
  __syncthreads();
  reinterpret_cast<float4*>(out)[threadNumber()] = slots[threadIdx.x / 32];
}

KERNEL(atomic_scatter) { atomicAdd(&out[picks[threadNumber()] % 64], in[threadNumber()]); }

// Warps go whole to one side in the first, and split in the second.
KERNEL(branch_by_warp) {
  const float value = in[threadNumber()];
  out[threadNumber()] = threadIdx.x / 32 % 2 ? repeated(value, 2, gridDim.x) : value;
}

KERNEL(branch_by_lane) {
  const float value = in[threadNumber()];
  out[threadNumber()] = threadIdx.x % 2 ? repeated(value, 2, gridDim.x) : value;
}

KERNEL(loop_by_lane) { out[threadNumber()] = repeated(in[threadNumber()], 2, 1 + threadIdx.x % 4); }

int main() {
  Random random(301);
  DeviceArray<float> in(random.integers<float>(kWords, 1, 100)), out(kWords);
  DeviceArray<int> picks(random.integers<int>(kCount, 0, 1023));
  const auto launch = [&](const char* name, auto kernel) {
    out.fillBytes(0);
    kernel<<<kBlocks, kThreads>>>(in, picks, out);
    finishKernels();
    printHash(name, out.host());
  };
#define LAUNCH(kernel) launch(#kernel, kernel)
  LAUNCH(coalesced);
  LAUNCH(load_stride_2);
  LAUNCH(store_stride_32);
  LAUNCH(misaligned);
  LAUNCH(broadcast);
  LAUNCH(gather);
  LAUNCH(vector_float4);
  LAUNCH(array_of_structs);
  LAUNCH(partial_warps);
  LAUNCH(shared_4_stride_1);
  LAUNCH(shared_4_stride_2);
  LAUNCH(shared_4_stride_32);
  LAUNCH(shared_8_stride_1);
  LAUNCH(shared_8_stride_4);
  LAUNCH(shared_16_stride_1);
  LAUNCH(shared_16_stride_2);
  LAUNCH(shared_16_broadcast);
  LAUNCH(atomic_scatter);
  LAUNCH(branch_by_warp);
  LAUNCH(branch_by_lane);
  LAUNCH(loop_by_lane);
  return exitStatus();
}
