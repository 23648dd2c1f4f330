// Names generated code for `perf`, in the file where it looks: /tmp/perf-PID.map.
#pragma once

#include <string_view>

namespace twinwarp::sim::jit {

void enable_perf_map();

// `entry` is where the object's function `entry_name` has been loaded. Does nothing unless the map is enabled.
void add_to_perf_map(std::string_view object, const char* entry_name, const void* entry, std::string_view kernel);

}  // namespace twinwarp::sim::jit
