// Random kernels whose results PTX defines, whatever order their threads run in.
#pragma once

#include <cstdint>
#include <string>

#include "twinwarp/types.h"

namespace twinwarp::test {

// The kernel is `generated(const u32* in, u32* out, u32* common, u32 scalar)`.
struct GeneratedKernel {
  static constexpr std::uint32_t kInputWords = 1 << 14;
  static constexpr std::uint32_t kOutputWordsPerThread = 20;
  static constexpr std::uint32_t kCommonWords = 8;

  std::string ptx;
  LaunchConfig config;
  bool may_be_irreducible = false;
};

GeneratedKernel generate_kernel(std::uint64_t seed);

}  // namespace twinwarp::test
