#include "backend_sim/host/cores.h"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <fstream>
#include <thread>

#include "support/control_groups.h"

namespace twinwarp::sim::host {
namespace {

namespace fs = std::filesystem;

// With no quota, cgroup v2 has "max", which does not parse, and v1 has -1.
std::optional<std::uint64_t> quota_of(const fs::path& group) {
  long long quota = 0, period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return std::min<long long>((quota - 1) / period + 1, UINT_MAX);
}

}  // namespace

std::optional<unsigned> quota_in_cores(const fs::path& root) { return tightest_limit(root, "cpu", quota_of); }

unsigned available_cores() {
  cpu_set_t allowed;
  const unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? CPU_COUNT(&allowed)
                             : std::max(1U, std::thread::hardware_concurrency());
  return std::min(cores, quota_in_cores("/").value_or(cores));
}

}  // namespace twinwarp::sim::host
