// The rest of the device runtime: memory, copies and fills, and queries.
#include <cstring>

#include "backend_sim/check/checker.h"
#include "backend_sim/device/block.h"
#include "backend_sim/device/module.h"
#include "backend_sim/device/nested.h"
#include "support/error_texts.h"

namespace twinwarp::sim::nested {
namespace {

template <typename T>
void store(Caller block, U32 thread, U64 address, T value) {
  std::memcpy(resolve_to_fill(block, thread, Space::kGeneric, address, sizeof value), &value, sizeof value);
}

U32 refuse(Caller block, U32 thread, NestedError error) {
  return with_children(block, thread, [=](const Grid&, Children&) { return error; });
}

std::byte* locate_rows(AddressSpace& memory, U64 address, U64 pitch, U64 width, U64 height) {
  if (!memory.contains(address)) {
    throw Error({Code::kIllegalAddress, "a nested copy or fill names memory that is not global"});
  }
  return memory.locate(address, (height - 1) * pitch + width);
}

U64 text_on_device(Caller block, U32 thread, std::string_view text) {
  Address address = 0;
  with_children(block, thread, [&](const Grid&, Children& children) {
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

// By the numbers of cudaDeviceAttr.
std::optional<U32> attribute_of(const DeviceLimits& limits, U32 attribute) {
  const std::pair<U32, U32> values[] = {
      {1, limits.max_threads_per_block},
      {2, limits.max_block.x},
      {3, limits.max_block.y},
      {4, limits.max_block.z},
      {5, limits.max_grid.x},
      {6, limits.max_grid.y},
      {7, limits.max_grid.z},
      {8, limits.shared_bytes_per_block},
      {9, limits.constant_bytes},
      {10, kWarpSize},
      {12, limits.registers_per_block},
      {16, limits.multiprocessors},
      {39, limits.max_threads_per_multiprocessor},
      {75, limits.compute_capability / 10},
      {76, limits.compute_capability % 10},
      {81, limits.shared_bytes_per_multiprocessor},
      {82, limits.registers_per_multiprocessor},
      {97, limits.shared_bytes_per_block_opt_in},
      {106, limits.max_blocks_per_multiprocessor},
      {111, limits.reserved_shared_bytes_per_block},
  };
  for (const auto& [known, value] : values) {
    if (known == attribute) return value;
  }
  return std::nullopt;
}

void note_rows_set(Caller block, U64 start, U64 pitch, U64 width, U64 height) {
  for (U64 y = 0; block->checks && y < height; ++y) check::Checker::get().set_bytes(start + y * pitch, width);
}

Device& device_of(Caller block) { return *Block::of(block).grid().device; }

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
  return with_children(block, thread, [&](const Grid&, Children& children) {
    if (kind != kDeviceToDevice && kind != kDefault) return kInvalidDirection;
    if (width > to_pitch || width > from_pitch) return kInvalidPitch;
    if (width == 0 || height == 0) return kNoError;
    std::byte* target = locate_rows(children.memory, to, to_pitch, width, height);
    note_rows_set(block, to, to_pitch, width, height);
    const std::byte* source = locate_rows(children.memory, from, from_pitch, width, height);
    return add_work(children, stream, Queue::Call{[=] {
                      for (U64 y = 0; y < height; ++y)
                        std::memmove(target + y * to_pitch, source + y * from_pitch, width);
                    }});
  });
}

U32 copy(Caller block, U32 thread, U64 to, U64 from, U64 bytes, U32 kind, U64 stream) {
  return copy_rows(block, thread, to, bytes, from, bytes, bytes, 1, kind, stream);
}

U32 fill_rows(Caller block, U32 thread, U64 to, U64 pitch, U32 value, U64 width, U64 height, U64 stream) {
  return with_children(block, thread, [&](const Grid&, Children& children) {
    if (width > pitch) return kInvalidValue;
    if (static_cast<std::uint8_t>(value) != 0) {
      throw Error(
          {Code::kNotSupported, "a kernel fills memory with a byte other than 0, for which an H100 writes zeros"});
    }
    if (width == 0 || height == 0) return kNoError;
    std::byte* target = locate_rows(children.memory, to, pitch, width, height);
    note_rows_set(block, to, pitch, width, height);
    return add_work(children, stream, Queue::Call{[=] {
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
  const auto value = attribute_of(device_of(block).limits(), attribute);
  if (!value)
    fail(block, thread, Code::kNotSupported, "a kernel asks for a device attribute that is no limit of launches");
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

// The start of a cudaFuncAttributes. The register count is nominal.
U32 get_kernel_attributes(Caller block, U32 thread, U64 result, U64 kernel) {
  const backend::KernelTraits* traits = nullptr;
  const U32 error = with_children(block, thread, [&](const Grid& grid, Children&) {
    if (const Kernel* found = grid.module->kernel_at(kernel)) traits = &found->traits();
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
