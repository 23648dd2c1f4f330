// The limits that a container puts on this process.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

namespace twinwarp {

// The least that `limit_of(folder)` gives for the process's groups of one controller. `root` stands for "/".
// A container may see its own group as the root, under the name that the host has for it. So every level counts.
template <typename LimitOf>
std::optional<std::uint64_t> tightest_limit(const std::filesystem::path& root, const std::string& controller,
                                            LimitOf limit_of) {
  std::optional<std::uint64_t> least;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, name;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, name);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller);
    for (auto group = std::filesystem::path(name).relative_path();; group = group.parent_path()) {
      if (const auto limit = limit_of(mount / group)) least = std::min(*limit, least.value_or(UINT64_MAX));
      if (group.empty()) break;
    }
  }
  return least;
}

// In bytes. With no limit, version 2 has "max", which is no number, and version 1 has a huge one.
inline std::optional<std::uint64_t> container_memory_bytes(const std::filesystem::path& root) {
  return tightest_limit(root, "memory", [](const std::filesystem::path& group) -> std::optional<std::uint64_t> {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (std::uint64_t bytes = 0; std::ifstream(group / file) >> bytes) return bytes;
    }
    return std::nullopt;
  });
}

}  // namespace twinwarp
