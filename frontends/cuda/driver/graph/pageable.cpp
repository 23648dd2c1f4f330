// Copy nodes with pageable memory at either end.
#include <cstring>

#include "frontends/cuda/driver/graph/plan.h"
#include "frontends/cuda/driver/memory/block_table.h"
#include "frontends/cuda/driver/memory/work.h"

namespace twinwarp::driver::graph {
namespace {

bool is_pageable(Context& context, CUmemorytype type, const void* host, CUdeviceptr device) {
  if (type != CU_MEMORYTYPE_HOST && type != CU_MEMORYTYPE_UNIFIED) return false;
  return !memory::find_memory(context, type == CU_MEMORYTYPE_HOST ? address_of(host) : device);
}

}  // namespace

void note_pageable_ends(Step& step) {
  const auto* const copy = std::get_if<CUDA_MEMCPY3D>(&step.work.detail);
  if (copy == nullptr) return;
  const auto context = alive(*step.work.context);
  step.reads_pageable = is_pageable(*context, copy->srcMemoryType, copy->srcHost, copy->srcDevice);
  step.writes_pageable = is_pageable(*context, copy->dstMemoryType, copy->dstHost, copy->dstDevice);
}

void read_pageable_source(Step& step) {
  if (!step.reads_pageable || !step.is_enabled) return;
  const auto& copy = std::get<CUDA_MEMCPY3D>(step.work.detail);
  const Address start = copy.srcMemoryType == CU_MEMORYTYPE_HOST ? address_of(copy.srcHost) : copy.srcDevice;
  step.source.resize(copy.WidthInBytes * copy.Height * copy.Depth);
  for (std::size_t row = 0; row < copy.Height * copy.Depth; ++row) {
    const std::size_t y = copy.srcY + row % copy.Height, z = copy.srcZ + row / copy.Height;
    const Address from = start + copy.srcXInBytes + (y + z * copy.srcHeight) * copy.srcPitch;
    std::memcpy(&step.source[row * copy.WidthInBytes], reinterpret_cast<const void*>(from), copy.WidthInBytes);
  }
}

void submit_copy(Context& context, const Stream& stream, const Step& step) {
  auto copy = std::get<CUDA_MEMCPY3D>(step.work.detail);
  if (step.reads_pageable) {
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = step.source.data();
    copy.srcXInBytes = copy.srcY = copy.srcZ = 0;
    copy.srcPitch = copy.WidthInBytes;
    copy.srcHeight = copy.Height;
  }
  memory::run(context, stream, copy);
}

}  // namespace twinwarp::driver::graph
