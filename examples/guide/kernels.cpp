// The examples of docs/library.md on resources, debug kernels and callbacks.
#include <twinwarp/twinwarp.h>

#include <iostream>
#include <vector>

namespace {

bool show_resources(const twinwarp::Device& device) {
  const auto kernel = device.load(twinwarp::build({{"k.cu", "__global__ void k(int* x) { *x = 1; }"}})).kernel("k");
  const twinwarp::KernelResources resources = kernel.resources();
  const unsigned threads = kernel.best_block_size();
  const unsigned blocks = kernel.max_cooperative_blocks(threads);
  std::cout << resources.registers << " registers; " << blocks << " blocks of " << threads << " threads at once\n";
  return resources.registers > 0 && blocks >= device.limits().multiprocessors;
}

bool catch_a_failure(const twinwarp::Device& device) {
  twinwarp::KernelError::Failure failure;
  const twinwarp::Source source{"root.cu", R"(
    #include <twinwarp/raise.cuh>
    __global__ void root(float* x) {
      if (x[threadIdx.x] < 0) TWINWARP_RAISE(1);
      x[threadIdx.x] = sqrtf(x[threadIdx.x]);
    })"};
  const auto bundle = twinwarp::build({source}, {.debug = true, .error_messages = {{1, "a negative value"}}});
  try {
    device.load(bundle).kernel("root").launch({.block = 2}, device.upload(std::vector{4.0F, -1.0F}));
  } catch (const twinwarp::KernelError& error) {
    failure = error.failure();  // "a negative value", root.cu, line 4, thread (1, 0, 0)
  }
  return failure.message == "a negative value" && failure.line == 4 && failure.thread == twinwarp::Dim3(1, 0, 0);
}

bool set_up_a_module(const twinwarp::Device& device) {
  const twinwarp::Source source{"state.cu", "__device__ int state; __global__ void next() { ++state; }"};
  const twinwarp::ModuleCallbacks seed{"seed", [](const twinwarp::Module& module) {
                                         twinwarp::Array<int>(module.variable("state")).upload(std::vector{42});
                                       }};
  const auto bundle = twinwarp::build({source}, {.callbacks = {"seed"}});
  const auto module = device.load(bundle, {seed});
  module.kernel("next").launch({});
  return twinwarp::Array<int>(module.variable("state")).download() == std::vector{43};
}

}  // namespace

int main() try {
  const auto device = twinwarp::Device::open();
  return show_resources(device) && catch_a_failure(device) && set_up_a_module(device) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
