// Shared by the memory cases.
#pragma once

#include <cstring>
#include <initializer_list>

#include "../common/show.h"

constexpr size_t kMiB = 1 << 20, kPage = 2 * kMiB;
constexpr CUmemLocation kGpu{CU_MEM_LOCATION_TYPE_DEVICE, 0}, kHost{CU_MEM_LOCATION_TYPE_HOST, 0},
    kNode{CU_MEM_LOCATION_TYPE_HOST_NUMA, 0}, kNoSuchGpu{CU_MEM_LOCATION_TYPE_DEVICE, 99}, kNowhere{};

inline CUdeviceptr at(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
inline char* ptr(CUdeviceptr address) { return reinterpret_cast<char*>(address); }

__global__ void add(void* values, int amount) { static_cast<int*>(values)[threadIdx.x] += amount; }

inline int first(const void* values) {
  int value = -1;
  cudaMemcpy(&value, values, sizeof value, cudaMemcpyDefault);
  return value;
}

// An argument picks one section.
inline int runSections(int argc, char** argv, std::initializer_list<void (*)()> sections) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  cudaFree(nullptr);
  int index = 0;
  for (auto section : sections) {
    if (argc < 2 || std::atoi(argv[1]) == index) section();
    ++index;
  }
  return 0;
}
