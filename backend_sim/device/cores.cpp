#include "device/cores.h"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <string>
#include <thread>

namespace twinwarp::sim {
namespace {

namespace fs = std::filesystem;

// With no quota, version 2 has "max", which is no number, and version 1 has -1.
std::optional<unsigned> quota_of(const fs::path& group) {
  long long quota = 0, period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return std::min<long long>((quota - 1) / period + 1, UINT_MAX);
}

}  // namespace

// A container may see its own group as the root, under the name that the host has for it. So every level counts.
std::optional<unsigned> quota_in_cores(const fs::path& root) {
  std::optional<unsigned> least;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, name;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, name);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    for (fs::path group = fs::path(name).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of(mount / group)) least = std::min(*quota, least.value_or(UINT_MAX));
      if (group.empty()) break;
    }
  }
  return least;
}

unsigned available_cores() {
  cpu_set_t allowed;
  const unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? CPU_COUNT(&allowed)
                             : std::max(1U, std::thread::hardware_concurrency());
  return std::min(cores, quota_in_cores("/").value_or(cores));
}

}  // namespace twinwarp::sim
