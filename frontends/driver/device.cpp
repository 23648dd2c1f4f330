// Start-up, and what a program can ask about a device.
#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>
#include <utility>

#include "context.h"
#include "messages.h"
#include "twinwarp/error.h"
#include "twinwarp/internal/environment.h"

namespace twinwarp::driver {
namespace {

std::atomic<const Platform*> initialised = nullptr;

Platform find_platform() try {
  const auto chosen = internal::with_environment({}).backend;
  const Backend backend = chosen ? *chosen : internal::automatic_backend();
  // One simulated device, since the API lets a copy join two and the simulator does not.
  return {backend, list_devices(backend, 1)};
} catch (const Error& error) {
  // Even an everyday code needs its cause here: it may be a bad value in the environment.
  cuda::say_once(error.what());
  throw;
}

// An attribute that is not here is 0, which for nearly all of them says that we lack the feature.
std::int64_t attribute_of(const DeviceLimits& limits, CUdevice_attribute attribute) {
  const std::pair<CUdevice_attribute, std::int64_t> values[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, limits.compute_capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, limits.compute_capability % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, limits.multiprocessors},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, limits.max_grid.x},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, limits.max_grid.y},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, limits.max_grid.z},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, limits.max_block.x},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, limits.max_block.y},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, limits.max_block.z},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, limits.max_threads_per_block},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, limits.max_threads_per_multiprocessor},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, limits.max_blocks_per_multiprocessor},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, limits.registers_per_block},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, limits.registers_per_multiprocessor},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, limits.shared_bytes_per_block},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, limits.shared_bytes_per_block_opt_in},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, limits.shared_bytes_per_multiprocessor},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, limits.reserved_shared_bytes_per_block},
      {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, limits.constant_bytes},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, kWarpSize},
      {CU_DEVICE_ATTRIBUTE_MAX_PITCH, INT_MAX},
      {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, kPitchAlignment},
      {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
      {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 1},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, limits.compute_capability >= 90},
      {CU_DEVICE_ATTRIBUTE_GPU_OVERLAP, 1},
      {CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED, 1},
      // Nominal. They bear only on speed, but programs divide by them.
      {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 2},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'000'000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1'000'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 50 << 20},
      {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2},
  };
  for (const auto& [known, value] : values) {
    if (known == attribute) return value;
  }
  return 0;
}

}  // namespace

const DeviceLimits& Platform::limits(CUdevice device) const {
  require(device >= 0 && std::cmp_less(device, devices.size()), CUDA_ERROR_INVALID_DEVICE);
  return devices[device];
}

const Platform* platform() {
  const Platform* found = initialised;
  require(found != nullptr, CUDA_ERROR_NOT_INITIALIZED);
  return found;
}

}  // namespace twinwarp::driver

using namespace twinwarp::driver;

CUresult cuInit(unsigned flags) {
  return guarded([&] {
    require(flags == 0);
    static const auto* found = new Platform(find_platform());
    initialised = found;
  });
}

CUresult cuDeviceGetCount(int* count) {
  return guarded([&] { out(count) = static_cast<int>(platform()->devices.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return guarded([&] {
    platform()->limits(ordinal);
    out(device) = ordinal;
  });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return guarded([&] {
    require(name != nullptr && length > 0);
    std::snprintf(name, length, "%s", platform()->limits(device).name.c_str());
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return guarded([&] { out(bytes) = platform()->limits(device).memory_bytes; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return guarded([&] {
    const auto& limits = platform()->limits(device);
    require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    out(value) = static_cast<int>(attribute_of(limits, attribute));
  });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return guarded([&] {
    platform()->limits(device);
    platform()->limits(peer);
    out(can) = 0;
  });
}
