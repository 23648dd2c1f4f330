// An empty launch and its wait, through the CUDA driver API and through OpenCL, by turns. Run it under `twinwarp run`.
#include <cuda.h>

#include <chrono>

#include "device_opencl.h"

const char* speed::kernel_source(const std::string& /*name*/) { return "kernel void nothing() {}"; }

namespace {

constexpr const char* kPtx = ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }";
constexpr int kLaunches = 1000, kRounds = 21;

double microseconds_each(const std::function<void()>& launch_and_wait) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kLaunches; ++i) launch_and_wait();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / kLaunches;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void require(CUresult result) { speed::check(result, "a CUDA call"); }

}  // namespace

int main() {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  require(cuInit(0));
  require(cuCtxCreate(&context, nullptr, 0, 0));
  require(cuModuleLoadData(&module, kPtx));
  require(cuModuleGetFunction(&function, module, "nothing"));
  for (const unsigned blocks : {1, 64}) {
    speed::Problem problem;
    problem.shape(blocks, 1, 64, 1);
    speed::OpenclDevice peer("nothing", problem);
    peer.build();
    std::vector<double> ours, theirs;
    for (int round = 0; round < kRounds; ++round) {
      ours.push_back(microseconds_each([&] {
        require(cuLaunchKernel(function, blocks, 1, 1, 64, 1, 1, 0, nullptr, nullptr, nullptr));
        require(cuCtxSynchronize());
      }));
      theirs.push_back(microseconds_each([&] { peer.launch(), peer.finish(); }));
    }
    std::printf("%u block(s): twinwarp %.1f us, OpenCL %.1f us\n", blocks, median(ours), median(theirs));
  }
}
