// Launches `twice` three times, and then a kernel for each argument that names one. A number is the exit status.
#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void twice(float* values) { values[threadIdx.x] *= 2; }

// Element 5 lies one ULP above 1 for each multiprocessor, so two models of GPU differ in it.
__global__ void count_multiprocessors(float* values) {
  unsigned count;
  asm("mov.u32 %0, %%nsmid;" : "=r"(count));
  values[5] = __uint_as_float(0x3f800000 + count);
}

__global__ void greet() { printf("hello\n"); }

int main(int argc, char** argv) {
  float host[32];
  for (int i = 0; i < 32; ++i) host[i] = i;
  float* values;
  cudaMalloc(&values, sizeof host);
  cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
  for (int i = 0; i < 3; ++i) twice<<<1, 32>>>(values);
  cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost);
  std::printf("last is %g\n", host[31]);

  for (int i = 1; i < argc; ++i) {
    if (argv[i] == std::string("count_multiprocessors")) {
      count_multiprocessors<<<1, 1>>>(values);
    } else if (argv[i] == std::string("greet")) {
      greet<<<1, 1>>>();
    } else {
      return std::atoi(argv[i]);
    }
  }
  return cudaDeviceSynchronize();
}
