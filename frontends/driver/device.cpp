// Start-up, and what a program can ask about a device.
#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "core/tooling/environment.h"
#include "frontends/driver/context.h"
#include "twinwarp/error.h"

namespace twinwarp::driver {
namespace {

std::atomic<const Platform*> initialised = nullptr;
std::atomic<bool> is_forked = false;

// As on a GPU, a child cannot use what its parent began: here it has none of the workers.
void give_up_in_child() {
  initialised = nullptr;
  is_forked = true;
}

Platform find_platform() try {
  const auto chosen = internal::with_environment({}).backend;
  const Backend backend = chosen ? *chosen : internal::automatic_backend();
  return {backend, list_devices(backend)};
} catch (const Error& error) {
  // A test would take any other error for a machine with no GPU, and skip itself.
  if (error.code() != Code::kNoDevice) refuse(error);
  throw;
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

bool is_simulating() noexcept {
  const Platform* found = initialised;
  return found != nullptr && found->backend == Backend::kSim;
}

}  // namespace twinwarp::driver

using namespace twinwarp::driver;

CUresult cuInit(unsigned flags) {
  return guarded([&] {
    require(flags == 0);
    require(!is_forked, CUDA_ERROR_NOT_INITIALIZED);
    static const auto* found = new Platform(find_platform());
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, give_up_in_child);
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
    const std::string& own = platform()->limits(device).name;
    require(name != nullptr && length > 0);
    std::snprintf(name, length, "%s", own.c_str());
  });
}

// A device's identity is nominal, and follows from its ordinal.
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return guarded([&] {
    platform()->limits(device);
    out(uuid) = {"twinwarp device"};
    uuid->bytes[sizeof uuid->bytes - 1] = static_cast<char>(device);
  });
}

// Only Windows has one.
CUresult cuDeviceGetLuid(char* /*luid*/, unsigned* /*mask*/, CUdevice /*device*/) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuDeviceGetPCIBusId(char* text, int length, CUdevice device) {
  return guarded([&] {
    const int bus = attribute_of(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
    require(text != nullptr && length > 0 && std::snprintf(text, length, "0000:%02X:00.0", bus) < length);
  });
}

CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* text) {
  return guarded([&] {
    require(device != nullptr && text != nullptr);
    // [domain:]bus:device[.function]
    std::vector<unsigned long> fields;
    for (char* end = nullptr; end == nullptr || *end == ':'; text = end + 1) {
      fields.push_back(std::strtoul(text, &end, 16));
      require(end != text);
    }
    require(fields.size() == 2 || fields.size() == 3);
    require(fields.back() == 0 && (fields.size() == 2 || fields[0] == 0), CUDA_ERROR_INVALID_DEVICE);
    const auto ordinal = static_cast<CUdevice>(fields[fields.size() - 2] - 1);
    platform()->limits(ordinal);
    *device = ordinal;
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return guarded([&] { out(bytes) = platform()->limits(device).memory_bytes; });
}
