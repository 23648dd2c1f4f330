// Nested launches, and their streams and events.
#include "backend_sim/nested/children.h"

#include <algorithm>
#include <cstring>

#include "backend_sim/exec/block.h"
#include "backend_sim/loader/module.h"
#include "core/backend_api/launch_limits.h"

namespace twinwarp::sim::nested {
namespace {

constexpr std::uint64_t kTailStream = 3, kLastBuiltInStream = 4;

std::array<std::uint32_t, 4> key_of(Caller block, std::uint32_t thread) {
  return {block->block_id[0], block->block_id[1], block->block_id[2], thread};
}

bool is_stream(const Children& children, std::uint64_t stream) {
  return stream <= kLastBuiltInStream || children.handles.contains(stream);
}

// By the values of CUDA's headers: 0 and cudaStreamLegacy, cudaStreamPerThread, tail launch, fire and forget.
observe::DeviceStream observed(std::uint64_t stream) {
  using enum observe::DeviceStream::Kind;
  constexpr std::array kBuiltIn = {kOfBlock, kOfBlock, kOfThread, kTail, kFireAndForget};
  return {stream < kBuiltIn.size() ? kBuiltIn[stream] : kCreated, stream};
}

bool fits(const LaunchConfig& config, const backend::KernelTraits& traits, const DeviceLimits& limits) {
  const backend::KernelLimits kernel{traits.required_block, traits.max_threads_per_block,
                                     backend::dynamic_shared_limit(limits.shared_bytes_per_block, traits)};
  return traits.use.static_shared_bytes <= limits.shared_bytes_per_block &&
         !backend::find_violation(config, kernel, limits);
}

Address add_buffer(Children& children, Children::Buffer buffer) {
  const Address address = children.memory.allocate(std::max<std::size_t>(buffer.bytes, 1), MemoryKind::kDevice);
  children.buffers.emplace(address, buffer);
  return address;
}

std::uint32_t start(Caller block, std::uint32_t thread, Children& children, Address address, std::uint64_t stream) {
  const exec::Grid& parent = exec::Block::of(block).grid();
  const auto held = children.buffers.extract(address);
  if (held.empty()) return kInvalidValue;
  const auto& [bytes, kernel_address, config] = held.mapped();
  const std::byte* given = children.memory.locate(address, bytes);
  std::vector<std::byte> parameters(given, given + bytes);
  children.memory.release(address);

  loader::Kernel* kernel = module_of(parent).kernel_at(kernel_address);
  if (kernel == nullptr) return kInvalidKernel;
  if (!fits(config, kernel->traits(), parent.device->limits())) return kInvalidConfiguration;
  if (kernel->traits().needs_cluster) {
    throw Error({Code::kNotSupported, "a nested launch of a kernel with clusters is not supported"});
  }
  // Each grid that has not ended holds a copy of the token.
  const std::shared_ptr<void>& token = module_of(parent).pending_token();
  if (std::cmp_greater(token.use_count(), parent.device->limit(backend::Limit::kPendingLaunches)))
    return kTooManyPending;
  parameters.resize(backend::parameter_bytes(kernel->traits()));
  std::shared_ptr<queue::Launch> grid = kernel->make_grid(config, parameters);
  grid->pending_token = token;
  if (!is_stream(children, stream)) return kInvalidHandle;
  exec::Block::of(block).observers().notify(&observe::BlockObserver::on_nested_launch, thread, observed(stream),
                                            grid->info);
  return add_work(children, stream, std::move(grid));
}

std::uint32_t create_handle(Caller block, std::uint32_t thread, std::uint64_t result, bool has_good_flags) {
  std::byte* place = resolve_to_fill(block, thread, Space::kGeneric, result, sizeof(std::uint64_t));
  return with_children(block, thread, [&](const exec::Grid&, Children& children) {
    if (!has_good_flags) return kInvalidValue;
    children.handles.insert(++children.last_handle);
    std::memcpy(place, &children.last_handle, sizeof children.last_handle);
    return kNoError;
  });
}

std::uint32_t use_event(Caller block, std::uint32_t thread, std::uint64_t event, std::uint64_t stream, auto report) {
  return with_children(block, thread, [&](const exec::Grid&, Children& children) {
    if (!children.handles.contains(event) || !is_stream(children, stream)) return kInvalidHandle;
    exec::Block::of(block).observers().notify(report, thread, observed(stream), event);
    return kNoError;
  });
}

}  // namespace

Children::~Children() {
  for (const auto& [address, buffer] : buffers) memory.release(address);
  for (const auto& [text, address] : texts) memory.release(address);
}

std::uint32_t with_children(Caller block, std::uint32_t thread,
                            const std::function<std::uint32_t(const exec::Grid&, Children&)>& body) {
  thread_local std::string cause;
  Code code = Code::kOutOfMemory;
  try {
    const auto& grid = static_cast<const queue::Launch&>(exec::Block::of(block).grid());
    std::call_once(grid.has_children, [&] { grid.children = std::make_shared<Children>(grid.device->memory()); });
    auto& children = static_cast<Children&>(*grid.children);
    const std::lock_guard lock(children.mutex);
    const std::uint32_t error = body(grid, children);
    if (error != kNoError) children.last_errors[key_of(block, thread)] = error;
    return error;
  } catch (const Error& error) {
    code = error.code();
    cause = error.cause();
  } catch (const std::bad_alloc&) {
    cause = "the host ran out of memory";
  }
  fail(block, thread, code, cause);
}

NestedError add_work(Children& children, std::uint64_t stream, queue::Task task) {
  if (!is_stream(children, stream)) return kInvalidHandle;
  (stream == kTailStream ? children.tail : children.work).push_back(std::move(task));
  return kNoError;
}

U64 parameter_buffer(Caller block, U32 thread, U64 /*alignment*/, U64 bytes) {
  Address address = 0;
  with_children(block, thread, [&](const exec::Grid&, Children& children) {
    address = add_buffer(children, {bytes});
    return kNoError;
  });
  return address;
}

U64 configure(Caller block, U32 thread, U64 kernel, U32 grid_x, U32 grid_y, U32 grid_z, U32 block_x, U32 block_y,
              U32 block_z, U32 shared_bytes) {
  Address address = 0;
  with_children(block, thread, [&](const exec::Grid& grid, Children& children) {
    const loader::Kernel* found = module_of(grid).kernel_at(kernel);
    if (found == nullptr) return kInvalidKernel;
    const LaunchConfig config{{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
    address = add_buffer(children, {backend::parameter_bytes(found->traits()), kernel, config});
    return kNoError;
  });
  return address;
}

U32 launch_configured(Caller block, U32 thread, U64 buffer, U64 stream) {
  return with_children(block, thread, [&](const exec::Grid&, Children& children) {
    return start(block, thread, children, buffer, stream);
  });
}

U32 launch(Caller block, U32 thread, U64 kernel, U64 buffer, U32 grid_x, U32 grid_y, U32 grid_z, U32 block_x,
           U32 block_y, U32 block_z, U32 shared_bytes, U64 stream) {
  return with_children(block, thread, [&](const exec::Grid&, Children& children) -> U32 {
    const auto held = children.buffers.find(buffer != 0 ? buffer : add_buffer(children, {0}));
    if (held == children.buffers.end()) return kInvalidValue;
    held->second.kernel = kernel;
    held->second.config = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
    return start(block, thread, children, held->first, stream);
  });
}

U32 create_stream(Caller block, U32 thread, U64 result, U32 flags) {
  return create_handle(block, thread, result, flags <= 1);
}

// A device-side event requires cudaEventDisableTiming.
U32 create_event(Caller block, U32 thread, U64 result, U32 flags) {
  constexpr U32 kDisableTiming = 2;
  return create_handle(block, thread, result, flags == kDisableTiming);
}

U32 destroy(Caller block, U32 thread, U64 handle) {
  return with_children(block, thread, [&](const exec::Grid&, Children& children) {
    return children.handles.erase(handle) != 0 ? kNoError : kInvalidHandle;
  });
}

U32 record(Caller block, U32 thread, U64 event, U64 stream) {
  return use_event(block, thread, event, stream, &observe::BlockObserver::on_nested_record);
}

U32 record_with_flags(Caller block, U32 thread, U64 event, U64 stream, U32 /*flags*/) {
  return record(block, thread, event, stream);
}

U32 wait(Caller block, U32 thread, U64 stream, U64 event, U32 /*flags*/) {
  return use_event(block, thread, event, stream, &observe::BlockObserver::on_nested_wait);
}

U32 peek_last_error(Caller block, U32 thread) {
  return with_children(block, thread, [&](const exec::Grid&, Children& children) {
    const auto found = children.last_errors.find(key_of(block, thread));
    return found != children.last_errors.end() ? found->second : 0;
  });
}

U32 take_last_error(Caller block, U32 thread) {
  U32 error = 0;
  with_children(block, thread, [&](const exec::Grid&, Children& children) {
    if (const auto found = children.last_errors.extract(key_of(block, thread))) error = found.mapped();
    return kNoError;
  });
  return error;
}

}  // namespace twinwarp::sim::nested
