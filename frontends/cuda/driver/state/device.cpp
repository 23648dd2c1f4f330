// cuInit, and device enumeration and identity.

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "frontends/cuda/driver/state/attributes.h"
#include "frontends/cuda/driver/state/entry.h"
#include "frontends/cuda/driver/state/platform.h"

using namespace twinwarp::driver;

CUresult cuInit(unsigned flags) {
  return guarded([&] {
    require(flags == 0);
    initialise_platform();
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

// The UUID is made up, and derived from the ordinal.
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return guarded([&] {
    platform()->limits(device);
    out(uuid) = {"twinwarp device"};
    uuid->bytes[sizeof uuid->bytes - 1] = static_cast<char>(device);
  });
}

// Only Windows has LUIDs.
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
