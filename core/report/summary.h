// Text that every format of a replay report shares. All of it is `printable`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "twinwarp/capture.h"

namespace twinwarp::internal::report {

// Returns valid UTF-8 on one line, safe for a terminal and for XML. Any other byte is written as \xNN.
TWINWARP_API std::string printable(std::string_view text);

// "1 launch", "2 launches".
TWINWARP_API std::string count_launches(std::size_t count);
// "7", or "7 on device 2" if several devices were recorded.
TWINWARP_API std::string launch_number(const Replay& replay, const ReplayedLaunch& launch);
// "launches 1, 2, 3 and 97 more".
TWINWARP_API std::string launch_numbers(const Replay& replay, std::span<const ReplayedLaunch* const> launches);
// "grid 4x4, block 256".
TWINWARP_API std::string describe(const LaunchConfig& config);
// "argument 2 (float32): 3 of 1000 elements differ, by at most 4 ULPs".
TWINWARP_API std::string describe_extent(const Difference& difference);
// "element 17: recorded 1 (0x3f800000), replayed 1.0000001 (0x3f800001), 1 ULP apart".
TWINWARP_API std::string describe_first(const Difference& difference);
// Whether the launch has a reason, a data race or an order dependence to describe.
inline bool has_causes(const ReplayedLaunch& launch) {
  return !launch.reason.empty() || !launch.race.empty() || !launch.order.empty();
}
TWINWARP_API std::string describe_causes(const ReplayedLaunch& launch);
// "Recorded on ..., replayed on ...."
TWINWARP_API std::string describe_devices(const Replay& replay);
// "5 launches: 4 the same, 1 not replayed."
TWINWARP_API std::string describe_totals(const Replay& replay);
// Two digits for each byte of the type.
TWINWARP_API std::string hex_bits(std::uint64_t bits, Type type);

constexpr std::string_view kCutShortNotice =
    "The capture was cut short: it holds only the launches that had finished when its recording stopped.";

// Groups the chosen launches by kernel, verdict and causes, in the order of each group's first launch.
using LaunchGroup = std::vector<const ReplayedLaunch*>;
TWINWARP_API std::vector<LaunchGroup> group_launches(const Replay& replay,
                                                     const std::function<bool(const ReplayedLaunch&)>& is_chosen);

}  // namespace twinwarp::internal::report
