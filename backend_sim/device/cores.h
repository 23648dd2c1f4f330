#pragma once

#include <filesystem>
#include <optional>

namespace twinwarp::sim {

// The cores that this process may run on, or fewer under a container's quota.
unsigned available_cores();

// The tightest CPU quota of this process's control groups, in cores and rounded up. `root` stands for "/".
std::optional<unsigned> quota_in_cores(const std::filesystem::path& root);

}  // namespace twinwarp::sim
