// The binary interface of NVTX's memory extension (nvtx3/nvToolsExtMem.h), whose headers not every toolkit has. Each
// struct ends at the last field that we read.
#pragma once

#include <cstddef>
#include <cstdint>

namespace twinwarp::nvtx {

constexpr std::uint16_t kMemoryModule = 1, kMemoryCompatId = 0x0102;

// The extension's first function slots.
enum Slot { kHeapRegister, kHeapUnregister, kHeapReset, kRegionsRegister, kRegionsResize, kRegionsUnregister, kSlots };

struct ModuleSegment {
  std::size_t id;
  std::size_t slot_count;
  std::intptr_t* slots;
};

struct ModuleInfo {
  std::uint16_t version, struct_size, module_id, compat_id;
  std::size_t segment_count;
  ModuleSegment* segments;
};

// The handle of a heap or a region in virtual memory is its address.
using Handle = std::uintptr_t;
constexpr Handle kProcessWideHeap = 0, kNoTool = UINTPTR_MAX;

constexpr std::uint32_t kVirtualAddressType = 1, kLayoutUsage = 2, kPointerReference = 1, kHandleReference = 2;

struct Range {
  std::size_t bytes;
  std::uintptr_t start;
};

// An array whose elements may have grown since this version.
template <typename T>
struct Elements {
  std::size_t size() const { return first != nullptr && stride >= sizeof(T) ? count : 0; }
  const T& operator[](std::size_t index) const { return *reinterpret_cast<const T*>(first + index * stride); }

  std::size_t count, stride;
  const std::byte* first;
};

struct HeapDescription {
  std::uint16_t compat_id, struct_size;
  std::uint32_t reserved, usage, type;
  std::size_t range_size;
  const Range* range;
};

struct RegisterBatch {
  std::uint16_t compat_id, struct_size;
  std::uint32_t type;
  Handle heap;
  Elements<Range> regions;
  Handle* handles;  // Receives the results. May be null.
};

struct ResizeBatch {
  std::uint16_t compat_id, struct_size;
  std::uint32_t type;
  Elements<Range> regions;
};

struct UnregisterBatch {
  std::uint16_t compat_id, struct_size;
  std::uint32_t reference_type;
  Elements<Handle> regions;
};

}  // namespace twinwarp::nvtx
