// How a GPU is connected: by PCI Express alone.
#include <cstring>
#include <span>

#include "frontends/cuda/discovery/nvml/entry.h"

namespace twinwarp::discovery::nvml {

struct FieldValue {
  unsigned field, scope;
  std::int64_t timestamp, latency;
  unsigned type;
  Result result;
  std::uint64_t value;
};

// The start of each version of the struct.
struct FabricInfo {
  unsigned version;
  unsigned char cluster[16];
  Result status;
  unsigned clique;
  unsigned char state;
  unsigned health;
};

}  // namespace twinwarp::discovery::nvml

using namespace twinwarp::discovery;
using namespace twinwarp::discovery::nvml;

// NOLINTBEGIN(readability-identifier-naming)

TWINWARP_EXPORT Result nvmlDeviceGetCurrPcieLinkGeneration(Handle handle, unsigned* generation) {
  return with_gpu(handle, [&](const Gpu& gpu) { out(generation) = gpu.generation.pcie; });
}

TWINWARP_EXPORT Result nvmlDeviceGetCurrPcieLinkWidth(Handle handle, unsigned* lanes) {
  return answer(handle, lanes, kPcieLanes);
}

TWINWARP_EXPORT Result nvmlDeviceGetNvLinkState(Handle handle, unsigned /*link*/, unsigned* /*is_active*/) {
  return with_gpu(handle, [](const Gpu&) { return Result::kNotSupported; });
}

TWINWARP_EXPORT Result nvmlDeviceGetFieldValues(Handle handle, int count, FieldValue* values) {
  return with_gpu(handle, [&](const Gpu&) {
    constexpr unsigned kNvlinkCount = 91, kUnsignedInt = 1;
    require(count > 0);
    for (FieldValue& value : std::span(&out(values), count)) {
      const Result result = value.field == kNvlinkCount ? Result::kSuccess : Result::kNotSupported;
      value = {.field = value.field, .scope = value.scope, .type = kUnsignedInt, .result = result};
    }
  });
}

// The state 0 says that there is no fabric.
TWINWARP_EXPORT Result nvmlDeviceGetGpuFabricInfoV(Handle handle, FabricInfo* info) {
  return with_gpu(handle, [&](const Gpu&) {
    constexpr unsigned kSecond = sizeof(FabricInfo) | 2 << 24, kThird = (sizeof(FabricInfo) + 4) | 3 << 24;
    const unsigned version = out(info).version;
    require(version == kSecond || version == kThird, Result::kVersionMismatch);
    std::memset(info, 0, version % (1 << 24));
    info->version = version;
  });
}

// NOLINTEND(readability-identifier-naming)
