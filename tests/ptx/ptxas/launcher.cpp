// launcher [BUNDLE]: launches each generated kernel on the GPU, as on_gpu.py's programs do. It fails if there is none.
#include <cuda_fp16.h>

#include <iostream>
#include <random>

#include "twinwarp/twinwarp.h"

namespace {

constexpr int kThreads = 64, kRows = 16;

template <typename T>
void run(const twinwarp::Device& device, const twinwarp::Kernel& kernel, std::mt19937& random) {
  std::vector<T> values(std::size_t{kThreads} * kRows);
  const auto draw = [&] {
    for (T& value : values) value = T(std::uniform_real_distribution<double>(-2, 2)(random));
    return device.upload(values);
  };
  const auto a = draw(), b = draw(), out = draw();
  for (const int n : {2, 7}) kernel.launch({.block = kThreads}, a, b, out, values[0], values[1], values[2], n);
}

}  // namespace

int main(int argc, char** argv) try {
  const auto device = twinwarp::Device::open({.backend = twinwarp::Backend::kCuda});
  if (argc < 2) return 0;
  const auto bundle = twinwarp::Bundle::open(argv[1]);
  const auto module = device.load(bundle);
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): a run must repeat.
  for (const twinwarp::KernelInfo& info : bundle.kernels()) {
    const std::size_t bytes = info.parameters[0].pointee.size;
    (bytes == 2 ? run<__half> : bytes == 4 ? run<float> : run<double>)(device, module.kernel(info.name), random);
  }
  device.synchronize();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
