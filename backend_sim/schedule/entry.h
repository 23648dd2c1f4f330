#pragma once

namespace twinwarp::sim::schedule {

// Each schedule leaves one external function, with this name.
constexpr const char* kEntryName = "twinwarp_entry";

}  // namespace twinwarp::sim::schedule
