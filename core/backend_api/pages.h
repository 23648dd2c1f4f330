// Placed memory is mapped in whole pages, which neighbours share.
#pragma once

#include <algorithm>

#include "core/backend_api/backend.h"
#include "support/round_up.h"

namespace twinwarp::backend {

// Returns the page-aligned ranges that cover `ranges`, which are sorted. Adjacent ranges are merged.
inline std::vector<Range> pages_of(const std::vector<Range>& ranges, std::uint64_t page) {
  std::vector<Range> runs;
  for (const Range& range : ranges) {
    if (range.bytes == 0) continue;
    const Address start = range.start / page * page;
    const Address end = round_up(range.start + range.bytes, page);
    if (runs.empty() || runs.back().start + runs.back().bytes < start) runs.push_back({start, 0});
    runs.back().bytes = std::max<std::size_t>(runs.back().bytes, end - runs.back().start);
  }
  return runs;
}

}  // namespace twinwarp::backend
