// Prints the product of two matrices, by a cuBLAS that it opens itself, so that it needs no header of NVIDIA's.
#include <dlfcn.h>

#include <cstdio>

int main() {
  void *library = dlopen("libcublas.so.13", RTLD_NOW), *handle = nullptr;
  float *values, one = 1, zero = 0;
  if (library == nullptr || cudaMallocManaged(&values, 8 * sizeof(float)) != cudaSuccess) return 1;
  for (int i = 0; i < 4; ++i) values[i] = i + 1;
  using Gemm = int(void*, int, int, int, int, int, float*, float*, int, float*, int, float*, float*, int);
  reinterpret_cast<int (*)(void**)>(dlsym(library, "cublasCreate_v2"))(&handle);
  reinterpret_cast<Gemm*>(dlsym(library, "cublasSgemm_v2"))(handle, 0, 0, 2, 2, 2, &one, values, 2, values, 2, &zero,
                                                            values + 4, 2);
  cudaDeviceSynchronize();
  std::printf("%g %g %g %g\n", values[4], values[5], values[6], values[7]);
}
