// Branches, loops, templates and inlined calls. It also builds as C++, where gcov counts the same lines.
// nvcc: -Xptxas -suppress-stack-size-warning
#include <cstdio>

#ifdef __CUDACC__
#define LAUNCH(kernel, ...) kernel<<<kBlocks, kThreads>>>(__VA_ARGS__)
#else
#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define LAUNCH(kernel, ...) for (blockIdx.x = 0; blockIdx.x < kBlocks; ++blockIdx.x) for (threadIdx.x = 0; threadIdx.x < kThreads; ++threadIdx.x) kernel(__VA_ARGS__)
#define cudaMallocManaged(pointer, bytes) (*(pointer) = reinterpret_cast<decltype(+*(pointer))>(new char[bytes]))
#define cudaDeviceSynchronize() 0
#define atomicAdd(pointer, value) (*(pointer) += (value))
struct { int x; } blockIdx, threadIdx;
#endif

constexpr int kBlocks = 3, kThreads = 40, kCount = 100, kWords = 8192;

__device__ __forceinline__ int thread_number() {
  return blockIdx.x * kThreads + threadIdx.x;
}

__device__ __forceinline__ void record(int* out, int value) {
  if (value % 3 == 0) {
    atomicAdd(out, value);
  }
}

__device__ __forceinline__ void record_both(int* out, int value) {
  record(out, value);
  record(out + 1, value + 1);
}

__device__ __noinline__ int collatz(int n) {
  int steps = 0;
  while (n != 1) {
    if (n % 2 == 0)
      n /= 2;
    else
      n = 3 * n + 1;
    ++steps;
  }
  return steps;
}

__device__ __forceinline__ float sum_of(const float* in, int count) {
  float sum = 0;
  for (int k = 0; k < count; ++k) {
    sum += in[k];
  }
  return sum;
}

__device__ __noinline__ int fibonacci(int n) {
  if (n < 2)
    return n;
  const int previous = fibonacci(n - 1);
  return previous * 3 + fibonacci(n - 2) / 2;
}

template <class T>
__global__ void branches(const T* in, T* out, int* counts, int n) {
  const int i = thread_number();
  if (i >= n)
    return;
  if (i % 2 == 0 && in[i] > 4) {
    out[i] = in[i] * 2;
  } else if (i % 5 == 0) {
    atomicAdd(counts, collatz(i + 1));
  }
  if (n < 0) {
    out[0] = 1;
  }
  switch (i % 4) {
    case 0:
      atomicAdd(counts + 1, 1);
      break;
    case 1:
      counts[8 + i] = fibonacci(i % 7);
      break;
    default:
      out[n + i] = 3;
  }
}

__global__ void inlined(const float* in, float* out, int* counts, int n) {
  const int i = thread_number();
  record_both(counts, i);
  if (i < n) {
    record(counts + 2, i / 2); record(counts + 3, i / 3);
    out[i] = sum_of(in, i % 11) + 1;
  }
}

__global__ void loops(const float* in, float* out, int* counts, int n) {
  const int i = thread_number();
  float total = 0;
  for (int k = 0; k < i % 23; ++k) {
    total += in[k] * in[k + i];
  }
  for (int k = 0; k < 4; ++k) {
    out[4 * i + k] = total + in[k];
  }
  for (int k = 0; k < n % 9 + i % 3; ++k) total = total * in[k] + 1;
  for (int k = i; k < 1000; k += n) {
    out[1000 + k] = in[k];
  }
  for (int row = 0; row < i % 4; ++row) {
    for (int column = 0; column < 8; ++column) {
      total += in[row * 8 + column];
    }
    atomicAdd(counts, row);
  }
  for (int k = 0; k < 512; ++k) {
    total = total * 0.5f + in[k];
  }
  int left = i;
  do {
    if (in[left] == 7) {
      atomicAdd(counts + 1, 1);
      break;
    }
    left /= 2;
  } while (left > 0);
  for (int k = 0; k < i % 9; ++k) {
    if (in[k + i] < 3)
      continue;
    atomicAdd(counts + 2, k);
  }
  out[3000 + i] = total;
}

// FMA contraction moves most products to the line of the sum.
__global__ void kept_product(const float* in, float* out, int n) {
  const int i = thread_number();
  float product = 0, sum = 0;
  for (int k = 0; k != 3 * (i % 10 + 1); k += 3) {
    sum = sum + product;
    product = in[k] * in[k + 1];
  }
  out[i] = sum * product;
}

__global__ void never_launched(int* out) {
  if (out[0] > 0) {
    out[1] = 2;
  }
}

int main() {
  float *in, *out;
  int *integers, *counts;
  cudaMallocManaged(&in, kWords * 4);
  cudaMallocManaged(&out, kWords * 4);
  cudaMallocManaged(&integers, kWords * 4);
  cudaMallocManaged(&counts, kWords * 4);
  for (int i = 0; i < kWords; ++i) in[i] = integers[i] = i * 7 % 10, out[i] = counts[i] = 0;
  LAUNCH(branches<float>, in, out, counts, kCount);
  LAUNCH(branches<int>, integers, integers + 1000, counts, kCount / 2);
  LAUNCH(inlined, in, out, counts, kCount);
  LAUNCH(loops, in, out, counts, kBlocks * kThreads);
  LAUNCH(kept_product, in, out, kCount);
  if (cudaDeviceSynchronize() != 0) return 1;
  std::printf("%d %d %d %d %.9g\n", counts[0], counts[1], counts[2], counts[3], out[3077]);
  return 0;
}
