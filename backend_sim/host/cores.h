#pragma once

#include <filesystem>
#include <optional>

namespace twinwarp::sim::host {

// The number of cores that the process may use, capped by its container's CPU quota. OpenMP's binding of the calling
// thread does not count.
unsigned available_cores();

// Lets the calling thread run on all the cores that the latest `available_cores` found. A thread inherits its creator's
// binding.
void use_all_cores();

// The tightest CPU quota of this process's control groups, in cores and rounded up. `root` stands for "/".
std::optional<unsigned> quota_in_cores(const std::filesystem::path& root);

}  // namespace twinwarp::sim::host
