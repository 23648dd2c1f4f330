#pragma once

#include <cstdint>

namespace twinwarp {

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) { return (value + step - 1) / step * step; }

}  // namespace twinwarp
