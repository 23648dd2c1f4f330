// rebuild_dispatcher BUNDLE NVRTC: launches a serialised dispatcher, and says whether that library can be loaded.
#include <dlfcn.h>

#include <cstdint>
#include <iostream>

#include "twinwarp/twinwarp.h"

namespace {

template <typename T>
void launch(const twinwarp::Dispatcher& dispatcher) {
  std::vector<T> values = {1, 2, 3};
  try {
    dispatcher(values);
    std::cout << values[0] << ' ' << values[1] << ' ' << values[2] << '\n';
  } catch (const twinwarp::Error& error) {
    std::cout << error.what() << '\n';
  }
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) return 2;
  std::cout << (dlopen(words[2], RTLD_LAZY) != nullptr ? "NVRTC loads\n" : "NVRTC does not load\n");
  const auto dispatcher = twinwarp::Dispatcher::from_bundle(twinwarp::Device::open(), twinwarp::Bundle::open(words[1]));
  launch<std::int32_t>(dispatcher);
  launch<std::int64_t>(dispatcher);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
