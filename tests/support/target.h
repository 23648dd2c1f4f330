// The backends and schedules that a kernel can run on, for the suites and benchmarks that cover them all.
#pragma once

#include <array>
#include <filesystem>
#include <ostream>

#include "twinwarp/twinwarp.h"

namespace twinwarp::test {

struct Target {
  const char* name;
  Backend backend;
  Schedule schedule;

  Device open() const { return Device::open({.backend = backend, .schedule = schedule}); }

  // A target is absent only if there is no GPU. A broken backend throws.
  bool present() const {
    try {
      return backend == Backend::kSim || !list_devices(backend).empty();
    } catch (const Error& error) {
      if (error.code() == Code::kNoDevice) return false;
      throw;
    }
  }

  friend std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.name; }
};

inline constexpr auto kTargets = std::to_array<Target>({
    {"sim_thread", Backend::kSim, Schedule::kThread},
    {"sim_warp", Backend::kSim, Schedule::kWarp},
    {"cuda", Backend::kCuda, Schedule::kAuto},
});

// So that a built program works on a machine that has no sources.
inline std::filesystem::path beside_program(const std::filesystem::path& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

}  // namespace twinwarp::test
