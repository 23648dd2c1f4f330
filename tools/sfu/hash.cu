// hash [STEP [FORM...]]: for each form, prints a hash of the results in each range of 2^24 inputs, taking every STEPth.
#include <algorithm>
#include <string>
#include <vector>

#include "forms.cuh"

constexpr u32 kRanges = 256, kRangeSize = 1 << 24, kThreads = 256;

template <class Form>
__global__ void hash(unsigned long long* hashes, u32 step) {
  u64 sum = 0;
  for (u32 i = threadIdx.x * step; i < kRangeSize; i += kThreads * step) {
    const u32 x = blockIdx.x * kRangeSize + i;
    const u64 result = Form{}(x);
    sum += scramble(static_cast<u32>(result) + scramble(x + static_cast<u32>(result >> 32)));
  }
  atomicAdd(&hashes[blockIdx.x], sum);
}

int main(int argc, char** argv) {
  const u32 step = argc > 1 ? std::clamp(std::atoi(argv[1]), 1, 1 << 16) : 1;
  const std::vector<std::string> wanted(argv + std::min(argc, 2), argv + argc);
  unsigned long long hashes[kRanges], *on_device;
  check(cudaMalloc(&on_device, sizeof hashes));
  for_each_form([&](auto form) {
    if (!wanted.empty() && std::count(wanted.begin(), wanted.end(), form.kName) == 0) return;
    check(cudaMemset(on_device, 0, sizeof hashes));
    hash<decltype(form)><<<kRanges, kThreads>>>(on_device, step);
    check(cudaMemcpy(hashes, on_device, sizeof hashes, cudaMemcpyDeviceToHost));
    for (u32 i = 0; i < kRanges; ++i) std::printf("%s %08x %016llx\n", form.kName, i * kRangeSize, hashes[i]);
    std::fflush(stdout);
  });
}
