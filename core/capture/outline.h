// What a first reading of a capture shows.
#pragma once

#include <map>

#include "core/backend_api/backend.h"
#include "core/capture/file.h"

namespace twinwarp::internal {

// Of one recorded device.
struct SourceOutline {
  std::uint64_t id;
  capture::SourceT source;
  std::vector<std::uint64_t> offsets;  // Of its records, but for those of contents.
  std::vector<std::pair<std::uint64_t, std::size_t>> contents;
  std::vector<backend::Range> addresses;  // All that its allocations ever have, in order and apart.
  std::size_t launches = 0;
  // The most at any one time: of its regions, and at worst of their pages that were ever written.
  std::uint64_t allocated_bytes = 0, written_bytes = 0;
};

struct CaptureOutline {
  std::vector<SourceOutline> sources;  // Those with a launch.
  bool is_cut_short = false;
};

// It reads the whole file, so that damage shows before anything runs.
CaptureOutline outline_of(const CaptureReader& file);

}  // namespace twinwarp::internal
