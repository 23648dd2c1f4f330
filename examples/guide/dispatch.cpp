// The examples of docs/dispatch.md.
#include <iostream>

#include "twinwarp/twinwarp.h"

struct Percent {
  int value;
};

template <>
struct twinwarp::Extension<Percent> {
  static constexpr std::string_view kName = "percent";
  static float lower(Percent percent) { return static_cast<float>(percent.value) / 100; }
};

int main() try {
  const twinwarp::Source source{"scale.cu", R"(
    template <class T> __global__ void scale(T* to, const T* from, T factor, int count) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < count) to[i] = from[i] * factor;
    })"};
  const auto device = twinwarp::Device::open();
  const twinwarp::Dispatcher scale(device, source, "scale");

  std::vector x = {1.0F, 2.0F, 3.0F};
  std::vector<float> y(3);
  scale.forall(x.size())(y, x, 2.0F, x.size());  // Compiles scale<float>. Now y is {2, 4, 6}.
  bool right = y == std::vector{2.0F, 4.0F, 6.0F};

  const twinwarp::Dispatcher closed(device, source, "scale", {.signatures = {"float*, const float*, float, int"}});

  const auto launch = closed.configure({.grid = 1, .block = 32}).on(device.create_stream());
  launch(twinwarp::out(y), twinwarp::in(x), 3.0F, 3);
  right = right && y == std::vector{3.0F, 6.0F, 9.0F};

  launch(y, x, Percent{50}, 3);
  right = right && y == std::vector{0.5F, 1.0F, 1.5F};

  const twinwarp::Bundle bundle = launch.to_bundle();  // To save, or to send as bytes.
  const auto again = twinwarp::Dispatcher::from_bundle(device, bundle);
  again(y, x, Percent{400}, 3);
  return right && y == std::vector{4.0F, 8.0F, 12.0F} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
