// The addresses of one access by a strand's lanes, and the lines that they touch.
#pragma once

#include <algorithm>
#include <utility>

#include "backend_sim/check/order/record.h"

namespace twinwarp::sim::check {

// Lane i takes `bytes` at `base + distances[i]`, which is aligned to them. Lanes count from the strand's first.
struct Footprint {
  std::uint64_t at(unsigned lane) const { return base + distances[lane]; }

  alignas(32) std::array<std::int32_t, kWarpSize> distances;
  std::uint64_t base;
  std::uint32_t lanes, bytes;
  std::int32_t lowest, highest;  // Bounds of the distances.
};

// Fills in the distances from `base`. Returns false if some lane is too far, is misaligned or has another anchor.
bool survey(Footprint& footprint, const StrandOperands& operands, std::uint64_t anchor);

// The lanes whose address is `step` after the previous lane's.
std::uint32_t lanes_at_step(const Footprint& footprint, std::int32_t step);

// The part of a footprint in one line.
struct LinePart {
  // The part of the lanes that have the same address as this one.
  std::uint32_t lanes_with(unsigned lane) const { return spread >= Record::kPair ? lanes : 1U << lane; }

  std::uint64_t offset;
  ByteMask bytes;
  std::uint32_t lanes;
  std::uint32_t first;   // The lane of the line's first byte, modulo the warp's size.
  std::uint32_t spread;  // As Record::lanes, but a pair's last lane counts from the strand's first.
};

// Consecutive lanes at a fixed step make one part in each line. With `may_share`, so do those at the same address.
void for_each_part(const Footprint& footprint, bool may_share, const auto& visit) {
  const std::uint32_t lanes = footprint.lanes, bytes = footprint.bytes;
  const unsigned leader = std::countr_zero(lanes);
  std::int32_t step = bytes;
  if (leader + 1 < kWarpSize && (lanes >> (leader + 1) & 1) != 0) {
    const std::int32_t first_step = footprint.distances[leader + 1] - footprint.distances[leader];
    if (first_step == 0
            ? may_share
            : first_step < std::int32_t{kLineBytes} && first_step > 0 && std::has_single_bit<unsigned>(first_step))
      step = first_step;
  }
  const std::uint64_t follows = std::has_single_bit(lanes) ? 0 : lanes_at_step(footprint, step) & lanes;
  for (std::uint64_t rest = lanes; rest != 0;) {
    unsigned lane = std::countr_zero(rest), count = 1 + std::countr_one(follows >> (lane + 1));
    const auto run_of = [&](unsigned length) { return static_cast<std::uint32_t>(mask_of(lane, length)); };
    rest &= ~std::uint64_t{run_of(count)};
    std::uint64_t offset = footprint.at(lane);
    if (count == 1 || step == 0) {
      const std::uint32_t spread = count == 1 ? 0 : Record::kPair + lane + count - 1;
      visit(LinePart{offset & -std::uint64_t{kLineBytes}, mask_of(offset % kLineBytes, bytes), run_of(count), lane,
                     spread});
      continue;
    }
    const unsigned shift = std::countr_zero<unsigned>(step);
    ByteMask pattern = ~ByteMask{0};
    if (std::cmp_not_equal(step, bytes)) {
      pattern = mask_of(0, bytes);
      for (unsigned width = step; width < kLineBytes; width *= 2) pattern |= pattern << width;
    }
    while (count != 0) {
      const unsigned start = offset % kLineBytes, taken = std::min(count, (kLineBytes >> shift) - (start >> shift));
      const ByteMask mask = (pattern & mask_of(0, ((taken - 1) << shift) + bytes)) << start;
      visit(LinePart{offset - start, mask, run_of(taken), (lane - (start >> shift)) % kWarpSize, 6 - shift});
      lane += taken;
      count -= taken;
      offset += taken << shift;
    }
  }
}

// `access` is for the strand's first thread.
inline Record record_of(Record access, const LinePart& part) {
  const unsigned first_lane = access.thread % kWarpSize;
  access.thread = access.thread - first_lane + (first_lane + part.first) % kWarpSize;
  access.lanes = part.spread + (part.spread >= Record::kPair ? first_lane : 0);
  return access;
}

}  // namespace twinwarp::sim::check
