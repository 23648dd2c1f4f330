// nvcc: -Xcompiler -fopenmp
// Prints the number of cores that the process has, and the most that one of its threads may use.
#include <cuda_runtime.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <string>

__global__ void nothing() {}

int main() {
  nothing<<<64, 32>>>();
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  int most = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    cpu_set_t cores;
    if (sched_getaffinity(std::stoi(task.path().filename()), sizeof cores, &cores) == 0)
      most = std::max(most, CPU_COUNT(&cores));
  }
  std::printf("%d %d", omp_get_num_procs(), most);
}
