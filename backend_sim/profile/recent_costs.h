// Most requests repeat an earlier one at another address. Comparing them takes a few vector instructions, and so far
// less than counting.
#pragma once

#include <array>
#include <bit>

#include "backend_sim/abi/lane_bits.h"
#include "backend_sim/profile/traffic.h"

namespace twinwarp::sim::profile {

// Moving all lanes by a multiple of `kPeriod` bytes changes no cost.
template <Cost (*kCount)(const Request&), unsigned kPeriod>
class RecentCosts {
 public:
  // `site` numbers the instructions. Inactive lanes' addresses may be anything.
  template <class Address>
  Cost of(std::uint32_t site, Pattern pattern, unsigned bytes, std::uint32_t lanes, const Address* addresses) {
    const Address base = addresses[std::countr_zero(lanes)] & -Address{kPeriod};
    Entry& entry = entries_[site % entries_.size()];
    Address differences = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const Address offset = (addresses[lane] - base) & -static_cast<Address>((lanes & kLaneBits[lane]) != 0);
      differences |= offset ^ static_cast<Address>(static_cast<std::make_signed_t<Address>>(entry.offsets[lane]));
    }
    if (differences != 0 || entry.lanes != lanes || entry.bytes != bytes || entry.pattern != pattern)
      replace(entry, pattern, bytes, lanes, addresses, base);
    return entry.cost;
  }

 private:
  struct Entry {
    std::array<std::int32_t, kWarpSize> offsets;
    std::uint32_t lanes, bytes;
    Pattern pattern;
    Cost cost;
  };

  template <class Address>
  static void replace(Entry& entry, Pattern pattern, unsigned bytes, std::uint32_t lanes, const Address* addresses,
                      Address base) {
    std::array<std::uint64_t, kWarpSize> wide;
    Address lost = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const Address offset = (addresses[lane] - base) & -static_cast<Address>((lanes & kLaneBits[lane]) != 0);
      wide[lane] = addresses[lane];
      entry.offsets[lane] = static_cast<std::int32_t>(offset);
      lost |= offset ^ static_cast<Address>(static_cast<std::make_signed_t<Address>>(entry.offsets[lane]));
    }
    entry.lanes = lost == 0 ? lanes : 0;  // No request has no lanes.
    entry.bytes = bytes;
    entry.pattern = pattern;
    entry.cost = kCount({pattern, bytes, lanes, wide.data()});
  }

  std::array<Entry, 128> entries_{};
};

}  // namespace twinwarp::sim::profile
