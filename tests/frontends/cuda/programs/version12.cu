// A caller of libcudart.so.12, with CUDA 12's declarations written out, since only CUDA 13's headers are at hand.
#include <dlfcn.h>

#include <cstring>

#include "scenes.h"

__global__ void set(int* value) { *value = 42; }

template <typename... Arguments>
int call12(const char* name, Arguments... values) {
  static void* const library = dlopen("libcudart.so.12", RTLD_NOW);
  void* function = dlvsym(library, name, "libcudart.so.12");
  EXPECT(library != nullptr && function != nullptr);
  return reinterpret_cast<int (*)(Arguments...)>(function)(values...);
}

// The offsets are those that CUDA 12.8's driver_types.h gives.
void properties() {
  cudaDeviceProp newer;
  int clock;
  CHECK(cudaGetDeviceProperties(&newer, 0));
  CHECK(cudaDeviceGetAttribute(&clock, cudaDevAttrClockRate, 0));
  alignas(8) char older[1032 + 1];
  older[1032] = 'x';
  CHECK(call12("cudaGetDeviceProperties_v2", older, 0));
  const auto holds = [&](int offset, const auto& value) {
    return std::memcmp(older + offset, &value, sizeof value) == 0;
  };
  EXPECT(holds(0, newer.name) && older[1032] == 'x');
  EXPECT(holds(348, clock));
  EXPECT(holds(360, newer.major));
  EXPECT(holds(388, newer.multiProcessorCount));
  EXPECT(holds(624, newer.maxThreadsPerMultiProcessor));
  EXPECT(holds(696, newer.sharedMemPerBlockOptin));
  EXPECT(holds(772, newer.clusterLaunch));
}

void launches() {
  int* value;
  CHECK(call12("cudaMallocManaged", &value, sizeof *value, cudaMemAttachGlobal));
  CHECK(call12("cudaMemPrefetchAsync_ptsz", value, sizeof *value, cudaCpuDeviceId, nullptr));
  void* parameters[] = {&value};
  for (const char* launch : {"cudaLaunchKernel", "cudaLaunchKernel_ptsz", "cudaLaunchCooperativeKernel"}) {
    CHECK(call12("cudaMemset", value, 0, sizeof *value));
    EXPECT(call12(launch, set, dim3(1), dim3(2000), parameters, size_t{0}, nullptr) == cudaErrorInvalidConfiguration);
    EXPECT(call12("cudaGetLastError") == cudaErrorInvalidConfiguration);
    CHECK(call12(launch, set, dim3(1), dim3(1), parameters, size_t{0}, nullptr));
    CHECK(call12("cudaThreadSynchronize"));
    EXPECT(*value == 42);
  }
}

int main(int, char** argv) { run_scene(argv, {{"properties", properties}, {"launches", launches}}); }
