// The objects of a program that differ in their flags. Each is this file with one of the macros.
#include <cstdio>

#if defined(DEBUGGED)

__global__ void debugged(float* v) { v[3] = v[0] * v[1] - v[2]; }

#elif defined(NO_PTX)

inline __device__ __noinline__ int pick(int x) { return x + 1; }
__global__ void library_kernel(float* v) { v[3] = pick(threadIdx.x); }

#else

__global__ void debugged(float* v);
__global__ void optimized(float* v) { v[3] = v[0] * v[1] - v[2]; }

inline __device__ __noinline__ int pick(int x) { return x + 2; }
__global__ void picks(float* v) { v[3] = pick(threadIdx.x); }

int main(int argc, char** /*argv*/) {
  float* v;
  cudaMallocManaged(&v, 4 * sizeof(float));
  v[0] = v[1] = 1 + 0x1p-23f;
  v[2] = 1 + 0x1p-22f;
  for (const auto kernel : {optimized, argc > 1 ? picks : debugged}) {
    void* arguments[] = {&v};
    cudaLaunchKernel(kernel, 1, 1, arguments);
    cudaDeviceSynchronize();
    std::printf("%a ", v[3]);
  }
}

#endif
