// Launches `twice` three times, and then a kernel for each argument that names one. A number is the exit status.
// nvcc: -arch=sm_80
#include <csignal>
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

__global__ void scramble(unsigned* words) {
  const unsigned word = (words[threadIdx.x] + threadIdx.x) * 0x7feb352d;
  words[threadIdx.x] = word ^ word >> 15;
}

// Its capture has 400 KiB.
void scramble_for_long() {
  unsigned *words, last;
  cudaMalloc(&words, 4096);
  cudaMemset(words, 0, 4096);
  for (int i = 0; i < 100; ++i) scramble<<<1, 1024>>>(words);
  cudaMemcpy(&last, words + 1023, sizeof last, cudaMemcpyDeviceToHost);
  std::printf("scrambled to %x\n", last);
}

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
    } else if (argv[i] == std::string("scramble")) {
      scramble_for_long();
    } else if (argv[i] == std::string("much_shared_memory")) {  // More than an A100 has.
      cudaFuncSetAttribute(twice, cudaFuncAttributeMaxDynamicSharedMemorySize, 200000);
      twice<<<1, 32, 200000>>>(values);
    } else if (argv[i] == std::string("die")) {
      std::raise(SIGKILL);
    } else {
      return std::atoi(argv[i]);
    }
  }
  return cudaDeviceSynchronize();
}
