#include "backend_sim/check/block/footprint.h"

#include "backend_sim/x86/vector_dispatch.h"

namespace twinwarp::sim::check {
namespace {

// With a table, a loop over the bits of a mask vectorises.
template <class T>
constexpr auto kLaneBits = [] {
  std::array<T, kWarpSize> bits{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) bits[lane] = T{1} << lane;
  return bits;
}();

constexpr std::uint64_t kMaxDistance = 1 << 30;

template <bool kHasAllLanes>
bool survey_lanes(Footprint& footprint, const StrandOperands& operands, std::uint64_t anchor) {
  const std::uint64_t lanes = footprint.lanes, base = footprint.base;
  const auto if_active = [lanes](unsigned lane, std::uint64_t value) {
    return kHasAllLanes ? value : value & -static_cast<std::uint64_t>((lanes & kLaneBits<std::uint64_t>[lane]) != 0);
  };
  const std::uint64_t* __restrict addresses = operands.row<std::uint64_t>(AccessForm::kAddress);
  std::int32_t* __restrict distances = footprint.distances.data();
  std::uint64_t biased = 0, others = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const std::uint64_t distance = if_active(lane, addresses[lane] - base);
    biased |= distance + kMaxDistance;
    distances[lane] = static_cast<std::int32_t>(distance);
  }
  std::int32_t lowest = 0, highest = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    lowest = std::min(lowest, distances[lane]);
    highest = std::max(highest, distances[lane]);
  }
  footprint.lowest = lowest;
  footprint.highest = highest;
  if (!operands.is_uniform(AccessForm::kAnchor)) {
    const auto* anchors = operands.row<std::uint64_t>(AccessForm::kAnchor);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) others |= if_active(lane, anchors[lane] ^ anchor);
  }
  return others == 0 && (biased & (-(2 * kMaxDistance) | (footprint.bytes - 1))) == 0;
}

bool survey_rows(Footprint& footprint, const StrandOperands& operands, std::uint64_t anchor) {
  return footprint.lanes == ~0U ? survey_lanes<true>(footprint, operands, anchor)
                                : survey_lanes<false>(footprint, operands, anchor);
}

std::uint32_t find_steps(const Footprint& footprint, std::int32_t step) {
  alignas(32) std::array<std::int32_t, kWarpSize> previous;
  previous[0] = INT32_MIN / 2;
  std::copy_n(footprint.distances.begin(), kWarpSize - 1, previous.begin() + 1);
  std::uint32_t lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    lanes |= -static_cast<std::uint32_t>(footprint.distances[lane] == previous[lane] + step) &
             kLaneBits<std::uint32_t>[lane];
  return lanes;
}

}  // namespace

bool survey(Footprint& footprint, const StrandOperands& operands, std::uint64_t anchor) {
  static const auto kWidest = cpu::for_widest_vectors<survey_rows, Footprint&, const StrandOperands&, std::uint64_t>();
  if (!operands.is_uniform(AccessForm::kAddress)) return kWidest(footprint, operands, anchor);
  footprint.distances = {};
  footprint.lowest = footprint.highest = 0;
  return true;  // One address is in one object, whatever the anchors.
}

std::uint32_t lanes_at_step(const Footprint& footprint, std::int32_t step) {
  static const auto kWidest = cpu::for_widest_vectors<find_steps, const Footprint&, std::int32_t>();
  return kWidest(footprint, step);
}

}  // namespace twinwarp::sim::check
