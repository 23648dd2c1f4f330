// cuMemAdvise and prefetching. Managed memory never migrates here, so advice is only validated and stored.
#include "frontends/cuda/driver/memory/advice_table.h"
#include "frontends/cuda/driver/memory/arguments.h"
#include "frontends/cuda/driver/memory/batch.h"
#include "frontends/cuda/driver/memory/block_table.h"

namespace twinwarp::driver::memory {
namespace {

// A managed variable has no block of its own, so all of them share one table.
std::shared_ptr<AdviceTable> advice_of(CUdeviceptr start, std::size_t bytes) {
  static auto& of_variables = *new std::shared_ptr(std::make_shared<AdviceTable>());
  const Block block = block_at(start);
  require(block.kind == MemoryKind::kManaged && bytes != 0 && block.holds(start, bytes));
  return block.advice ? block.advice : of_variables;
}

// The host is one NUMA node.
CUmemLocation checked(CUmemLocation location, CUresult no_such_device) {
  if (location.type == CU_MEM_LOCATION_TYPE_HOST) return {location.type, CU_DEVICE_CPU};
  if (location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT) return {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};
  if (location.type == CU_MEM_LOCATION_TYPE_DEVICE) {
    require(is_device(location.id), no_such_device);
  } else {
    require(location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA && location.id >= 0);
  }
  return location;
}

std::uint64_t accessor_bit(CUmemLocation location) {
  if (location.type == CU_MEM_LOCATION_TYPE_HOST) return std::uint64_t{1} << AdviceTable::kHostBit;
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE && is_device(location.id));
  return std::uint64_t{1} << location.id;
}

void advise(AdviceTable::Page& page, CUmem_advise advice, CUmemLocation location) {
  if (advice == CU_MEM_ADVISE_SET_READ_MOSTLY) page.is_read_mostly = true;
  if (advice == CU_MEM_ADVISE_UNSET_READ_MOSTLY) page.is_read_mostly = false;
  if (advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION) page.preferred = checked(location, CUDA_ERROR_INVALID_VALUE);
  if (advice == CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION) page.preferred = {};
  if (advice == CU_MEM_ADVISE_SET_ACCESSED_BY) page.accessors |= accessor_bit(location);
  if (advice == CU_MEM_ADVISE_UNSET_ACCESSED_BY) page.accessors &= ~accessor_bit(location);
}

void prefetch(CUdeviceptr start, std::size_t bytes, CUmemLocation location) {
  location = checked(location, CUDA_ERROR_INVALID_DEVICE);
  advice_of(start, bytes)->visit(start, bytes, [&](AdviceTable::Page& page) { page.prefetched = location; });
}

// The advice that all pages of the range share.
AdviceTable::Page common_advice(CUdeviceptr start, std::size_t bytes) {
  const auto intersect = [](CUmemLocation& kept, CUmemLocation other) {
    if (kept.type != other.type || kept.id != other.id) kept = {};
  };
  std::optional<AdviceTable::Page> common;
  advice_of(start, bytes)->visit(start, bytes, [&](const AdviceTable::Page& page) {
    if (!common) common = page;
    common->is_read_mostly &= page.is_read_mostly;
    common->accessors &= page.accessors;
    intersect(common->preferred, page.preferred);
    intersect(common->prefetched, page.prefetched);
  });
  return *common;
}

std::vector<int> attribute_values(const AdviceTable::Page& page, CUmem_range_attribute attribute) {
  const auto id = [](CUmemLocation at) { return at.type == CU_MEM_LOCATION_TYPE_INVALID ? CU_DEVICE_INVALID : at.id; };
  const auto processor = [&](CUmemLocation at) {
    return at.type == CU_MEM_LOCATION_TYPE_HOST_NUMA ? CU_DEVICE_CPU : id(at);
  };
  switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY:
      return {page.is_read_mostly ? 1 : 0};
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION:
      return {processor(page.preferred)};
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE:
      return {static_cast<int>(page.preferred.type)};
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID:
      return {id(page.preferred)};
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION:
      return {processor(page.prefetched)};
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE:
      return {static_cast<int>(page.prefetched.type)};
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID:
      return {id(page.prefetched)};
    default:
      require(attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY);
  }
  std::vector<int> accessors;
  for (unsigned bit = 0; bit <= AdviceTable::kHostBit; ++bit) {
    if ((page.accessors >> bit & 1) != 0)
      accessors.push_back(bit == AdviceTable::kHostBit ? CU_DEVICE_CPU : static_cast<int>(bit));
  }
  return accessors;
}

void check_batch(const CUdeviceptr* starts, const std::size_t* sizes, std::size_t count, unsigned long long flags,
                 CUstream stream) {
  batch_stream(stream);
  require(starts != nullptr && sizes != nullptr && count != 0 && flags == 0);
  for (std::size_t i = 0; i < count; ++i) advice_of(starts[i], sizes[i]);
}

}  // namespace
}  // namespace twinwarp::driver::memory

using namespace twinwarp::driver;
using namespace twinwarp::driver::memory;

CUresult cuMemAdvise(CUdeviceptr start, size_t bytes, CUmem_advise advice, CUmemLocation location) {
  return in_context([&](Context&) {
    require(advice >= CU_MEM_ADVISE_SET_READ_MOSTLY && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY);
    require(location.type >= CU_MEM_LOCATION_TYPE_DEVICE && location.type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT);
    advice_of(start, bytes)->visit(start, bytes, [&](AdviceTable::Page& page) { advise(page, advice, location); });
  });
}

CUresult cuMemPrefetchAsync(CUdeviceptr start, size_t bytes, CUmemLocation location, unsigned flags, CUstream stream) {
  return guarded([&] {
    stream_of(stream);
    require(flags == 0);
    prefetch(start, bytes, location);
  });
}

CUresult cuMemPrefetchBatchAsync(CUdeviceptr* starts, size_t* sizes, size_t count, CUmemLocation* locations,
                                 size_t* firsts, size_t groups, unsigned long long flags, CUstream stream) {
  return guarded([&] {
    check_batch(starts, sizes, count, flags, stream);
    check_groups(firsts, groups, count);
    require(locations != nullptr);
    for (std::size_t i = 0, group = 0; i < count; ++i) {
      if (group + 1 < groups && firsts[group + 1] == i) ++group;
      prefetch(starts[i], sizes[i], locations[group]);
    }
  });
}

// The contents of discarded memory are undefined, so they are left unchanged.
CUresult cuMemDiscardBatchAsync(CUdeviceptr* starts, size_t* sizes, size_t count, unsigned long long flags,
                                CUstream stream) {
  return guarded([&] { check_batch(starts, sizes, count, flags, stream); });
}

CUresult cuMemDiscardAndPrefetchBatchAsync(CUdeviceptr* starts, size_t* sizes, size_t count, CUmemLocation* locations,
                                           size_t* firsts, size_t groups, unsigned long long flags, CUstream stream) {
  return cuMemPrefetchBatchAsync(starts, sizes, count, locations, firsts, groups, flags, stream);
}

CUresult cuMemRangeGetAttributes(void** values, size_t* sizes, CUmem_range_attribute* attributes, size_t count,
                                 CUdeviceptr start, size_t bytes) {
  return in_context([&](Context&) {
    require(values != nullptr && sizes != nullptr && attributes != nullptr && count != 0);
    const AdviceTable::Page page = common_advice(start, bytes);
    for (std::size_t i = 0; i < count; ++i) {
      require(values[i] != nullptr && sizes[i] != 0 && sizes[i] % sizeof(int) == 0);
      require(sizes[i] == sizeof(int) || attributes[i] == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY);
      std::vector<int> words = attribute_values(page, attributes[i]);
      words.resize(sizes[i] / sizeof(int), CU_DEVICE_INVALID);
      std::memcpy(values[i], words.data(), sizes[i]);
    }
  });
}

CUresult cuMemRangeGetAttribute(void* value, size_t size, CUmem_range_attribute attribute, CUdeviceptr start,
                                size_t bytes) {
  return cuMemRangeGetAttributes(&value, &size, &attribute, 1, start, bytes);
}

// The host and every stream can use managed memory at any time, so where it is attached does not matter.
CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr start, size_t bytes, unsigned flags) {
  return guarded([&] {
    forbid_capture(stream_of(stream));
    const bool is_legacy = stream == CU_STREAM_LEGACY || (stream == nullptr && !uses_per_thread_stream());
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
            (flags == CU_MEM_ATTACH_SINGLE && !is_legacy));
    const Block block = block_at(start);
    require(block.kind == twinwarp::MemoryKind::kManaged && start == block.start &&
            (bytes == 0 || bytes == block.bytes));
  });
}
