// Runs a kernel from a bundle that is part of the program.
#include <twinwarp/twinwarp.h>

#include <fstream>
#include <iostream>

#include "kernels.twb.h"

namespace {

// LLVM is linked into the simulator's plugin.
bool has_loaded_llvm() {
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    if (line.find("/backend_sim.so") != std::string::npos || line.find("/libLLVM") != std::string::npos) return true;
  }
  return false;
}

}  // namespace

int main() try {
  const auto device = twinwarp::Device::open();
  const auto values = device.upload(std::vector{1, 2, 3});
  device.load(twinwarp::embedded::kernels()).kernel("square").launch({.grid = 1, .block = 3}, values);
  const int total = twinwarp::Reduction<int>(device, twinwarp::Operator::kSum)(values);

  std::cout << "the total is " << total << " on " << to_string(device.backend())
            << (has_loaded_llvm() ? ", with LLVM\n" : ", without LLVM\n");
  return total == 14 && has_loaded_llvm() == (device.backend() == twinwarp::Backend::kSim) ? 0 : 1;
} catch (const twinwarp::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
