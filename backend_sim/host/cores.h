#pragma once

#include <filesystem>
#include <optional>

namespace twinwarp::sim::host {

// The number of cores in the process's affinity mask, capped by its container's CPU quota.
unsigned available_cores();

// The tightest CPU quota of this process's control groups, in cores and rounded up. `root` stands for "/".
std::optional<unsigned> quota_in_cores(const std::filesystem::path& root);

}  // namespace twinwarp::sim::host
