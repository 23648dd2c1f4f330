#include "backend_sim/device/profile.h"

namespace twinwarp::sim {
namespace {

struct Profile {
  const char* name;
  int compute_capability;
  std::uint64_t memory_gib;
  std::uint32_t multiprocessors;
  // Of one multiprocessor:
  std::uint32_t threads, blocks, shared_kib, reserved_kib_per_block;
};

// From the CUDA Programming Guide's table of compute capabilities, and each device's data sheet.
constexpr Profile kProfiles[] = {
    {"NVIDIA H100 80GB HBM3", 90, 79, 132, 2048, 32, 228, 1},
    {"NVIDIA L4", 89, 22, 58, 1536, 24, 100, 1},
    {"NVIDIA A100-SXM4-40GB", 80, 39, 108, 2048, 32, 164, 1},
    {"Tesla T4", 75, 14, 40, 1024, 16, 64, 0},
};

DeviceLimits limits_of(const Profile& profile) {
  return {.name = std::string(profile.name) + " (twinwarp simulator)",
          .compute_capability = profile.compute_capability,
          .memory_bytes = profile.memory_gib << 30,
          .multiprocessors = profile.multiprocessors,
          .max_grid = {0x7fffffff, 65535, 65535},
          .max_block = {1024, 1024, 64},
          .max_threads_per_block = 1024,
          .max_threads_per_multiprocessor = profile.threads,
          .max_blocks_per_multiprocessor = profile.blocks,
          .registers_per_block = 65536,
          .registers_per_multiprocessor = 65536,
          .shared_bytes_per_block = 48 * 1024,
          .shared_bytes_per_block_opt_in = (profile.shared_kib - profile.reserved_kib_per_block) * 1024,
          .shared_bytes_per_multiprocessor = profile.shared_kib * 1024,
          .reserved_shared_bytes_per_block = profile.reserved_kib_per_block * 1024,
          .constant_bytes = 64 * 1024};
}

}  // namespace

std::vector<DeviceLimits> device_profiles() {
  std::vector<DeviceLimits> devices;
  for (const Profile& profile : kProfiles) devices.push_back(limits_of(profile));
  return devices;
}

}  // namespace twinwarp::sim
