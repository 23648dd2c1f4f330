// What the dispatcher's tests share.
#pragma once

#include <random>

#include "tests/contract/contract.h"

namespace twinwarp::test {

inline Source cuda(std::string text) { return {"kernel.cu", std::move(text)}; }

// Makes the source unique, so that it misses the cache and every compilation warns.
inline Source noisy(const std::string& text) {
  std::random_device random;
  return cuda("#warning compiling " + std::to_string(random()) + std::to_string(random()) + "\n" + text);
}

inline constexpr const char* kScale = R"(
  template <class T> __global__ void scale(T* values, T factor, int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] *= factor;
  })";

// Matches a callable that throws. The words may be in the cause or in the remedy.
template <typename... Words>
auto fails_saying(const Words&... words) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(words)...));
}

struct Percent {
  int value;
};

}  // namespace twinwarp::test

template <>
struct twinwarp::Extension<twinwarp::test::Percent> {
  static constexpr std::string_view kName = "percent";
  static float lower(test::Percent percent) { return static_cast<float>(percent.value) / 100; }
};
