// The limits that a container puts on this process.
#pragma once

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>

namespace twinwarp {

// Returns the minimum of `limit_of(folder)` over the process's cgroups for one controller. `root` stands for "/". A
// container may see its own cgroup as the root, under the host's name for it, so every level is tried.
template <typename LimitOf>
std::optional<std::uint64_t> tightest_limit(const std::string& root, const std::string& controller, LimitOf limit_of) {
  std::optional<std::uint64_t> min;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, name;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, name);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    const std::string mount = root + "/sys/fs/cgroup/" + (controllers.empty() ? "" : controller);
    for (std::string group = name.starts_with('/') ? name : "/" + name;; group.erase(group.rfind('/'))) {
      if (const auto limit = limit_of(mount + group)) min = std::min(*limit, min.value_or(UINT64_MAX));
      if (group.empty()) break;
    }
  }
  return min;
}

// With no limit, cgroup v2 has "max", which is not a number, and v1 has a huge number.
inline std::optional<std::uint64_t> container_memory_bytes(const std::string& root) {
  return tightest_limit(root, "memory", [](const std::string& group) -> std::optional<std::uint64_t> {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      if (std::uint64_t bytes = 0; std::ifstream(group + file) >> bytes) return bytes;
    }
    return std::nullopt;
  });
}

}  // namespace twinwarp
