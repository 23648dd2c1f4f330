// Allocation, and what a program can ask about a pointer.
#include <climits>
#include <cstring>

#include "context.h"

namespace twinwarp::driver {
namespace {

CUdeviceptr allocate(Context& context, std::size_t bytes, MemoryKind kind) {
  const Memory memory = context.device.allocate(bytes, kind);
  if (bytes != 0)
    (kind == MemoryKind::kPinned ? context.host_memory : context.device_memory).add_as(memory.address(), memory);
  return memory.address();
}

// The wait is ours and not the destructor's, so that a kernel's fault is reported.
template <typename Table>
void free_from(Context& context, Table& table, CUdeviceptr address) {
  if (address == 0) return;
  table.at(address);
  context.device.synchronize();
  table.remove(address);
}

Memory memory_at(const Context& context, CUdeviceptr address, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  auto memory = context.find_memory(address);
  require(memory.has_value(), otherwise);
  return *std::move(memory);
}

template <typename T>
void store(void* to, T value) {
  require(to != nullptr);
  std::memcpy(to, &value, sizeof value);
}

// Of plain host memory, which has no `memory`, every attribute is empty.
void get_attribute(const Context& context, const std::optional<Memory>& memory, CUdeviceptr address,
                   CUpointer_attribute attribute, void* to) {
  const auto is = [&](MemoryKind kind) { return memory && memory->kind() == kind; };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return store<unsigned>(to, !memory ? 0 : is(MemoryKind::kPinned) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return store<CUdeviceptr>(to, memory ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return store<CUdeviceptr>(to, is(MemoryKind::kDevice) ? 0 : address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return store<unsigned>(to, is(MemoryKind::kManaged) ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return store<int>(to, memory ? context.ordinal : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return store<CUdeviceptr>(to, memory ? memory->address() : 0);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return store<std::size_t>(to, memory ? memory->size() : 0);
    default:
      refuse("pointer attribute " + std::to_string(attribute));
  }
}

// Hints change no result, so they are only checked.
void check_managed_range(const Context& context, CUdeviceptr address, std::size_t bytes) {
  const Memory memory = memory_at(context, address);
  require(memory.kind() == MemoryKind::kManaged && bytes != 0 && bytes <= memory.address() + memory.size() - address);
}

}  // namespace
}  // namespace twinwarp::driver

using namespace twinwarp::driver;
using twinwarp::MemoryKind;

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return in_context([&](Context& context) {
    require(address != nullptr && bytes != 0);
    *address = allocate(context, bytes, MemoryKind::kDevice);
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned element_bytes) {
  return in_context([&](Context& context) {
    require(address != nullptr && width != 0 && width <= INT_MAX && height != 0);
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    out(pitch) = round_up(width, kPitchAlignment);
    require(height <= SIZE_MAX / *pitch, CUDA_ERROR_OUT_OF_MEMORY);
    *address = allocate(context, *pitch * height, MemoryKind::kDevice);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return in_context([&](Context& context) {
    require(address != nullptr && bytes != 0 && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
    *address = allocate(context, bytes, MemoryKind::kManaged);
  });
}

CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  constexpr unsigned kFlags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
  return in_context([&](Context& context) {
    require(pointer != nullptr && (flags & ~kFlags) == 0);
    *pointer = reinterpret_cast<void*>(allocate(context, bytes, MemoryKind::kPinned));
  });
}

CUresult cuMemAllocHost(void** pointer, size_t bytes) { return cuMemHostAlloc(pointer, bytes, 0); }

CUresult cuMemFree(CUdeviceptr address) {
  return in_context([&](Context& context) { free_from(context, context.device_memory, address); });
}

CUresult cuMemFreeHost(void* pointer) {
  return in_context([&](Context& context) { free_from(context, context.host_memory, address_of(pointer)); });
}

// No memory can be registered.
CUresult cuMemHostUnregister(void* /*pointer*/) {
  return in_context([](Context&) { return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED; });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  return in_context([&](Context& context) {
    require(flags == 0 && memory_at(context, address_of(pointer)).kind() != MemoryKind::kDevice);
    out(address) = address_of(pointer);
  });
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return in_context([&](Context& context) {
    if (free != nullptr) *free = context.device.free_memory();
    if (total != nullptr) *total = context.device.limits().memory_bytes;
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return in_context([&](Context& context) {
    const auto memory = memory_at(context, address, CUDA_ERROR_NOT_FOUND);
    if (base != nullptr) *base = memory.address();
    if (bytes != nullptr) *bytes = memory.size();
  });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return in_context(
      [&](Context& context) { get_attribute(context, memory_at(context, address), address, attribute, value); });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values, CUdeviceptr address) {
  return in_context([&](Context& context) {
    require(attributes != nullptr && values != nullptr);
    const auto memory = context.find_memory(address);
    for (unsigned i = 0; i < count; ++i) get_attribute(context, memory, address, attributes[i], values[i]);
  });
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUmemLocation location, unsigned flags,
                            CUstream stream) {
  return in_context([&](Context& context) {
    require(flags == 0 && location.type != CU_MEM_LOCATION_TYPE_INVALID);
    if (location.type == CU_MEM_LOCATION_TYPE_DEVICE) platform()->limits(location.id);
    context.stream(stream);
    check_managed_range(context, address, bytes);
  });
}

CUresult cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUmemLocation /*location*/) {
  return in_context([&](Context& context) {
    require(advice >= CU_MEM_ADVISE_SET_READ_MOSTLY && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY);
    check_managed_range(context, address, bytes);
  });
}
