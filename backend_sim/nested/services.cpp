// The rest of the device runtime: memory, copies and fills, and queries.
#include <cstring>

#include "backend_sim/exec/block.h"
#include "backend_sim/loader/module.h"
#include "backend_sim/nested/children.h"
#include "core/backend_api/device_attributes.h"
#include "support/error_texts.h"

namespace twinwarp::sim::nested {
namespace {

template <typename T>
void store(Caller block, U32 thread, U64 address, T value) {
  std::memcpy(resolve_to_fill(block, thread, Space::kGeneric, address, sizeof value), &value, sizeof value);
}

U32 refuse(Caller block, U32 thread, NestedError error) {
  return with_children(block, thread, [=](const exec::Grid&, Children&) { return error; });
}

std::byte* locate_rows(memory::AddressSpace& memory, U64 address, U64 pitch, U64 width, U64 height) {
  if (!memory.contains(address)) {
    throw Error({Code::kIllegalAddress, "a device-side memcpy or memset uses an address outside global memory"});
  }
  return memory.locate(address, (height - 1) * pitch + width);
}

U64 text_on_device(Caller block, U32 thread, std::string_view text) {
  Address address = 0;
  with_children(block, thread, [&](const exec::Grid&, Children& children) {
    Address& known = children.texts[text];
    if (known == 0) {
      known = children.memory.allocate(text.size() + 1, MemoryKind::kDevice);
      *std::ranges::copy(text, reinterpret_cast<char*>(children.memory.locate(known, text.size() + 1))).out = '\0';
    }
    address = known;
    return kNoError;
  });
  return address;
}

exec::DeviceServices& device_of(Caller block) { return *exec::Block::of(block).grid().device; }

void note_rows_set(Caller block, U64 start, U64 pitch, U64 width, U64 height) {
  for (const auto& observer : device_of(block).observers()) {
    for (U64 y = 0; y < height; ++y) observer->on_other_write(start + y * pitch, width);
  }
}

}  // namespace

U32 allocate(Caller block, U32 thread, U64 result, U64 bytes) {
  const U64 address = allocate_on_heap(block, thread, bytes, 1);
  store(block, thread, result, address);
  return address != 0 || bytes == 0 ? kNoError : refuse(block, thread, kNoMemory);
}

U32 release(Caller block, U32 thread, U64 address) {
  free_on_heap(block, thread, address);
  return kNoError;
}

U32 copy_rows(Caller block, U32 thread, U64 to, U64 to_pitch, U64 from, U64 from_pitch, U64 width, U64 height, U32 kind,
              U64 stream) {
  constexpr U32 kDeviceToDevice = 3, kDefault = 4;
  return with_children(block, thread, [&](const exec::Grid&, Children& children) {
    if (kind != kDeviceToDevice && kind != kDefault) return kInvalidDirection;
    if (width > to_pitch || width > from_pitch) return kInvalidPitch;
    if (width == 0 || height == 0) return kNoError;
    std::byte* target = locate_rows(children.memory, to, to_pitch, width, height);
    note_rows_set(block, to, to_pitch, width, height);
    const std::byte* source = locate_rows(children.memory, from, from_pitch, width, height);
    return add_work(children, stream, queue::Call{[=] {
                      for (U64 y = 0; y < height; ++y)
                        std::memmove(target + y * to_pitch, source + y * from_pitch, width);
                    }});
  });
}

U32 copy(Caller block, U32 thread, U64 to, U64 from, U64 bytes, U32 kind, U64 stream) {
  return copy_rows(block, thread, to, bytes, from, bytes, bytes, 1, kind, stream);
}

U32 fill_rows(Caller block, U32 thread, U64 to, U64 pitch, U32 value, U64 width, U64 height, U64 stream) {
  return with_children(block, thread, [&](const exec::Grid&, Children& children) {
    if (width > pitch) return kInvalidValue;
    if (static_cast<std::uint8_t>(value) != 0) {
      throw Error(
          {Code::kNotSupported, "a kernel fills memory with a byte other than 0, for which an H100 writes zeros"});
    }
    if (width == 0 || height == 0) return kNoError;
    std::byte* target = locate_rows(children.memory, to, pitch, width, height);
    note_rows_set(block, to, pitch, width, height);
    return add_work(children, stream, queue::Call{[=] {
                      for (U64 y = 0; y < height; ++y) std::memset(target + y * pitch, 0, width);
                    }});
  });
}

U32 fill(Caller block, U32 thread, U64 to, U32 value, U64 bytes, U64 stream) {
  return fill_rows(block, thread, to, bytes, value, bytes, 1, stream);
}

U64 error_name(Caller block, U32 thread, U32 code) {
  return text_on_device(block, thread, runtime_error_text(static_cast<int>(code)).runtime_name);
}

U64 error_text(Caller block, U32 thread, U32 code) {
  return text_on_device(block, thread, runtime_error_text(static_cast<int>(code)).text);
}

U32 get_device(Caller block, U32 thread, U64 result) {
  store(block, thread, result, device_of(block).memory().device());
  return kNoError;
}

U32 get_attribute(Caller block, U32 thread, U64 result, U32 attribute, U32 /*device*/) {
  const auto value = backend::limit_attribute(device_of(block).limits(), static_cast<int>(attribute));
  if (!value)
    fail(block, thread, Code::kNotSupported, "device-side cudaDeviceGetAttribute supports only the launch limits");
  store(block, thread, result, *value);
  return kNoError;
}

U32 get_limit(Caller block, U32 thread, U64 result, U32 limit) {
  const auto which = static_cast<backend::Limit>(limit);
  if (which > backend::Limit::kHeapBytes && which != backend::Limit::kPendingLaunches) {
    return refuse(block, thread, kUnsupportedLimit);
  }
  store(block, thread, result, device_of(block).limit(which));
  return kNoError;
}

// Fills the leading fields of a cudaFuncAttributes. The register count is nominal.
U32 get_kernel_attributes(Caller block, U32 thread, U64 result, U64 kernel) {
  const backend::KernelTraits* traits = nullptr;
  const U32 error = with_children(block, thread, [&](const exec::Grid& grid, Children&) {
    if (const loader::Kernel* found = module_of(grid).kernel_at(kernel)) traits = &found->traits();
    return traits != nullptr ? kNoError : kInvalidKernel;
  });
  if (error != kNoError) return error;
  const DeviceLimits& limits = device_of(block).limits();
  const U32 capability = limits.compute_capability;
  for (const U64 size : {traits->use.static_shared_bytes, traits->use.constant_bytes, traits->use.local_bytes}) {
    store(block, thread, std::exchange(result, result + sizeof size), size);
  }
  for (const U32 number :
       {traits->max_threads_per_block, limits.registers_per_multiprocessor / limits.max_threads_per_multiprocessor,
        capability, capability, 0U, limits.shared_bytes_per_block - traits->use.static_shared_bytes}) {
    store(block, thread, std::exchange(result, result + sizeof number), number);
  }
  return kNoError;
}

}  // namespace twinwarp::sim::nested
