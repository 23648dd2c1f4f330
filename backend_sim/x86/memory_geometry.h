#pragma once

#include <cstdint>

namespace twinwarp::sim::cpu {

constexpr unsigned kAddressBits = 47;  // In a user-space pointer.
constexpr std::uint64_t kMinPageBytes = 4096;
constexpr std::int64_t kCacheLineBytes = 64;

}  // namespace twinwarp::sim::cpu
