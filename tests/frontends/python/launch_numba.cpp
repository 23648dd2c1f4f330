// Launches the `scale` of numba_kernels.py on the transpose of a device array, with no Python.
#include <iostream>

#include "twinwarp/twinwarp.h"

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const auto device = twinwarp::Device::open();
  const auto scale = twinwarp::Dispatcher::from_bundle(device, twinwarp::Bundle::open(argv[1]));
  const auto values = device.upload(std::vector<float>{1, 2, 3, 4, 5, 6}).reshape({2, 3}).transpose();
  std::vector<float> out(6);
  scale.configure({.grid = 1, .block = {4, 4}})(twinwarp::HostView(out.data(), {3, 2}), values, 2.5F);
  for (const float value : out) std::cout << value << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
