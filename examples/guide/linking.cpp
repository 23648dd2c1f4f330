// The examples of docs/linking.md.
#include <twinwarp/twinwarp.h>

#include <iostream>

int main() try {
  twinwarp::Library math;
  math.add({"square.cu", "__device__ int square(int x) { return x * x; }"});

  const twinwarp::Source source{"kernel.cu", R"(
    __device__ int square(int);
    __global__ void apply(int* values) { values[threadIdx.x] = square(values[threadIdx.x]); }
  )"};
  const auto bundle = twinwarp::build({source}, {.libraries = {math}, .lto = true});

  const auto device = twinwarp::Device::open();
  const auto values = device.upload(std::vector{1, 2, 3});
  device.load(bundle, math.callbacks()).kernel("apply").launch({.grid = 1, .block = 3}, values);

  std::cout << bundle.show(twinwarp::Bundle::View::kLinkLog);
  return values.download() == std::vector{1, 4, 9} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
