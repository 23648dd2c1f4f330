// Nested launches, and their streams and events.
#include "backend_sim/device/nested.h"

#include <algorithm>
#include <cstring>

#include "backend_sim/check/block_checks.h"
#include "backend_sim/device/block.h"
#include "backend_sim/device/checked_stream.h"
#include "backend_sim/device/module.h"

namespace twinwarp::sim {
namespace {

constexpr std::uint64_t kTailStream = 3, kLastBuiltInStream = 4;

std::array<std::uint32_t, 4> key_of(nested::Caller block, std::uint32_t thread) {
  return {block->block_id[0], block->block_id[1], block->block_id[2], thread};
}

bool is_stream(const Children& children, std::uint64_t stream) {
  return stream <= kLastBuiltInStream || children.handles.contains(stream);
}

bool fits(const LaunchConfig& config, const backend::KernelTraits& traits, const DeviceLimits& limits) {
  const auto within = [](Dim3 shape, Dim3 most) {
    return shape.volume() != 0 && shape.x <= most.x && shape.y <= most.y && shape.z <= most.z;
  };
  return within(config.grid, limits.max_grid) && within(config.block, limits.max_block) &&
         config.block.volume() <= traits.max_threads_per_block &&
         config.block == traits.required_block.value_or(config.block) &&
         std::uint64_t{config.shared_bytes} + traits.use.static_shared_bytes <= limits.shared_bytes_per_block;
}

std::size_t parameter_bytes(const Kernel& kernel) {
  const auto& slots = kernel.traits().parameters;
  return slots.empty() ? 0 : slots.back().offset + slots.back().size;
}

Address add_buffer(Children& children, Children::Buffer buffer) {
  const Address address = children.memory.allocate(std::max<std::size_t>(buffer.bytes, 1), MemoryKind::kDevice);
  children.buffers.emplace(address, buffer);
  return address;
}

std::uint32_t start(const Grid& parent, Children& children, Address address, std::uint64_t stream) {
  const auto held = children.buffers.extract(address);
  if (held.empty()) return kInvalidValue;
  const auto& [bytes, kernel_address, config] = held.mapped();
  const std::byte* given = children.memory.locate(address, bytes);
  std::vector<std::byte> parameters(given, given + bytes);
  children.memory.release(address);

  Kernel* kernel = parent.module->kernel_at(kernel_address);
  if (kernel == nullptr) return kInvalidKernel;
  if (!fits(config, kernel->traits(), parent.device->limits())) return kInvalidConfiguration;
  if (kernel->traits().needs_cluster) {
    throw Error({Code::kNotSupported, "a nested launch of a kernel with clusters is not supported"});
  }
  // Each grid that has not ended holds a copy of the token.
  const std::shared_ptr<void>& token = parent.module->pending_token();
  if (std::cmp_greater(token.use_count(), parent.device->limit(backend::Limit::kPendingLaunches)))
    return kTooManyPending;
  parameters.resize(parameter_bytes(*kernel));
  std::shared_ptr<Grid> grid = kernel->make_grid(config, parameters);
  grid->pending_token = token;
  if (grid->checks)
    grid->checks->task = check::Checker::get().timeline.add_child(task_of(*grid, config), *parent.checks->task);
  return add_work(children, stream, std::move(grid));
}

std::uint32_t create_handle(nested::Caller block, std::uint32_t thread, std::uint64_t result, bool has_good_flags) {
  std::byte* place = resolve_to_fill(block, thread, Space::kGeneric, result, sizeof(std::uint64_t));
  return with_children(block, thread, [&](const Grid&, Children& children) {
    if (!has_good_flags) return kInvalidValue;
    children.handles.insert(++children.last_handle);
    std::memcpy(place, &children.last_handle, sizeof children.last_handle);
    return kNoError;
  });
}

std::uint32_t check_handles(nested::Caller block, std::uint32_t thread, std::uint64_t event, std::uint64_t stream) {
  return with_children(block, thread, [&](const Grid&, Children& children) {
    return children.handles.contains(event) && is_stream(children, stream) ? kNoError : kInvalidHandle;
  });
}

}  // namespace

Children::~Children() {
  for (const auto& [address, buffer] : buffers) memory.release(address);
  for (const auto& [text, address] : texts) memory.release(address);
}

std::uint32_t with_children(nested::Caller block, std::uint32_t thread,
                            const std::function<std::uint32_t(const Grid&, Children&)>& body) {
  thread_local std::string cause;
  Code code = Code::kOutOfMemory;
  try {
    const Grid& grid = Block::of(block).grid();
    std::call_once(grid.has_children, [&] { grid.children = std::make_shared<Children>(grid.device->memory()); });
    const std::lock_guard lock(grid.children->mutex);
    const std::uint32_t error = body(grid, *grid.children);
    if (error != kNoError) grid.children->last_errors[key_of(block, thread)] = error;
    return error;
  } catch (const Error& error) {
    code = error.code();
    cause = error.cause();
  } catch (const std::bad_alloc&) {
    cause = "the host ran out of memory";
  }
  fail(block, thread, code, cause);
}

NestedError add_work(Children& children, std::uint64_t stream, Queue::Task task) {
  if (!is_stream(children, stream)) return kInvalidHandle;
  (stream == kTailStream ? children.tail : children.work).push_back(std::move(task));
  return kNoError;
}

namespace nested {

U64 parameter_buffer(Caller block, U32 thread, U64 /*alignment*/, U64 bytes) {
  Address address = 0;
  with_children(block, thread, [&](const Grid&, Children& children) {
    address = add_buffer(children, {bytes});
    return kNoError;
  });
  return address;
}

U64 configure(Caller block, U32 thread, U64 kernel, U32 grid_x, U32 grid_y, U32 grid_z, U32 block_x, U32 block_y,
              U32 block_z, U32 shared_bytes) {
  Address address = 0;
  with_children(block, thread, [&](const Grid& grid, Children& children) {
    const Kernel* found = grid.module->kernel_at(kernel);
    if (found == nullptr) return kInvalidKernel;
    const LaunchConfig config{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
    address = add_buffer(children, {parameter_bytes(*found), kernel, config});
    return kNoError;
  });
  return address;
}

U32 launch_configured(Caller block, U32 thread, U64 buffer, U64 stream) {
  return with_children(block, thread,
                       [&](const Grid& grid, Children& children) { return start(grid, children, buffer, stream); });
}

U32 launch(Caller block, U32 thread, U64 kernel, U64 buffer, U32 grid_x, U32 grid_y, U32 grid_z, U32 block_x,
           U32 block_y, U32 block_z, U32 shared_bytes, U64 stream) {
  return with_children(block, thread, [&](const Grid& grid, Children& children) -> U32 {
    const auto held = children.buffers.find(buffer != 0 ? buffer : add_buffer(children, {0}));
    if (held == children.buffers.end()) return kInvalidValue;
    held->second.kernel = kernel;
    held->second.config = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
    return start(grid, children, held->first, stream);
  });
}

U32 create_stream(Caller block, U32 thread, U64 result, U32 flags) {
  return create_handle(block, thread, result, flags <= 1);
}

// An event on the device cannot be timed, and must say so.
U32 create_event(Caller block, U32 thread, U64 result, U32 flags) {
  constexpr U32 kDisableTiming = 2;
  return create_handle(block, thread, result, flags == kDisableTiming);
}

U32 destroy(Caller block, U32 thread, U64 handle) {
  return with_children(block, thread, [&](const Grid&, Children& children) {
    return children.handles.erase(handle) != 0 ? kNoError : kInvalidHandle;
  });
}

U32 record(Caller block, U32 thread, U64 event, U64 stream) { return check_handles(block, thread, event, stream); }

U32 record_with_flags(Caller block, U32 thread, U64 event, U64 stream, U32 /*flags*/) {
  return check_handles(block, thread, event, stream);
}

U32 wait(Caller block, U32 thread, U64 stream, U64 event, U32 /*flags*/) {
  return check_handles(block, thread, event, stream);
}

U32 peek_last_error(Caller block, U32 thread) {
  return with_children(block, thread, [&](const Grid&, Children& children) {
    const auto found = children.last_errors.find(key_of(block, thread));
    return found != children.last_errors.end() ? found->second : 0;
  });
}

U32 take_last_error(Caller block, U32 thread) {
  U32 error = 0;
  with_children(block, thread, [&](const Grid&, Children& children) {
    if (const auto found = children.last_errors.extract(key_of(block, thread))) error = found.mapped();
    return kNoError;
  });
  return error;
}

}  // namespace nested
}  // namespace twinwarp::sim
