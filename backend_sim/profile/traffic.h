// What one request of a warp costs an H100's L1 cache and shared memory. Nsight Compute's counters follow these rules.
#pragma once

#include <cstdint>

namespace twinwarp::sim::profile {

enum class Pattern : std::uint8_t {
  kLoad,
  kStore,
  kAtomic,
  kRows,  // Lanes never share a wavefront beyond their group: ldmatrix, stmatrix and cp.async.
};

struct Request {
  Pattern pattern;
  unsigned bytes;  // For each lane.
  std::uint32_t lanes;
  const std::uint64_t* addresses;  // By lane.
};

// As ptx::AccessCounters::Traffic.
struct Cost {
  std::uint32_t units = 0, excess = 0;
};

constexpr unsigned kSectorBytes = 32, kBankBytes = 4;

Cost count_sectors(const Request& request);
Cost count_wavefronts(const Request& request);

}  // namespace twinwarp::sim::profile
