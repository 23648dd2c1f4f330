// Runs the kernel that its argument names, and prints the status and the first results.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string>

#include "kernels.cu"

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "mix";
  int* out = nullptr;
  cudaMalloc(&out, 64 * sizeof(int));
  cudaMemset(out, 0, 64 * sizeof(int));
  if (name == "mix") mix<<<2, 32, 128>>>(out, Point{1.5F, {2, 3}}, 2);  // @launch
  if (name == "step") step<<<1, 4>>>(out, 9);
  if (name == "paths") paths<<<1, 2>>>(out, 4);
  if (void* arguments[] = {&out}; name == "meet") cudaLaunchCooperativeKernel(meet, 2, 1, arguments);
  if (name == "recurse") recurse<<<1, 1>>>(out, 4);
  if (name == "split") split<<<1, dim3(16, 4)>>>(out);
  if (name == "wild") wild<<<1, 32>>>(out, 1L << 26);
  if (name == "insist") insist<<<1, 32>>>(9);
  if (name == "pause") pause<<<1, 4>>>(out);
  if (name == "overrun") overrun<<<1, 64>>>(out);
  if (name == "race") race<<<1, 64>>>(out);
  if (name == "deadlock") deadlock<<<1, 64>>>(out);
  if (name == "spin" || name == "managed") {
    volatile int* flag = nullptr;
    cudaMallocManaged(const_cast<int**>(&flag), 2 * sizeof(int));
    flag[0] = name == "managed";
    flag[1] = 0;
    spin<<<1, 1>>>(flag);
    while (flag[1] == 0) usleep(1000);
    if (name == "spin") raise(SIGINT);
  }
  if (name == "crash") std::printf("%d\n", *out);  // @crash
  const cudaError_t status = cudaDeviceSynchronize();
  int results[2] = {};
  cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
  std::printf("%s %d %d\n", cudaGetErrorName(status), results[0], results[1]);  // @print
}
