// The natives for memory accesses, the device heap, clusters, spin detection and fibers.
#include "backend_sim/abi/device_calls.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <utility>

#include "backend_sim/abi/lane_access.h"
#include "backend_sim/exec/block.h"
#include "backend_sim/host/trap.h"

namespace twinwarp::sim {
namespace {

constexpr const char* kSpaceNames[] = {"generic", "global", "shared", "local", "parameter"};

[[noreturn, gnu::cold]] void fail_access(std::uint32_t thread, Code code, Space space, std::uint64_t address,
                                         std::uint32_t bytes) {
  host::Trap::raise({code,
                     fmt::format("{} address {:#x} in an access to {} byte(s) of {} memory",
                                 code == Code::kMisalignedAddress ? "misaligned" : "illegal", address, bytes,
                                 kSpaceNames[static_cast<unsigned>(space)]),
                     thread});
}

[[gnu::noinline]] std::byte* find_external(const BlockContext& block, std::uint64_t address, bool writes) {
  return memory::Machine::get().reach(exec::Block::of(&block).grid().device->memory(), address, writes);
}

// Returns null for an address outside the state space.
inline std::byte* find(const BlockContext& block, std::uint32_t thread, Space space, std::uint64_t address,
                       std::uint32_t bytes, bool writes) {
  const auto within = [bytes](std::byte* memory, std::uint64_t offset, std::uint32_t size) {
    return offset < size && bytes <= size - offset ? memory + offset : nullptr;
  };
  if (space == Space::kGeneric && address - block.windows < window_offset(Space::kParam) + kWindowBytes) {
    space = static_cast<Space>(static_cast<unsigned>(Space::kShared) + (address - block.windows) / kWindowBytes);
    address -= block.windows + window_offset(space);
  }
  switch (space) {
    case Space::kShared:
      if (address < kSharedStart && exec::Block::of(&block).grid().uses_reserved_shared) {
        return within(block.shared_memory - kSharedStart, address, kSharedStart);
      }
      if (address >= kClusterStep) {
        const exec::Block* peer = exec::Block::of(&block).peer(address / kClusterStep - 1);
        return peer ? within(peer->shared_memory, address % kClusterStep - kSharedStart, block.shared_bytes) : nullptr;
      }
      return within(block.shared_memory, address - kSharedStart, block.shared_bytes);
    case Space::kLocal:
      return within(block.local_memory + std::size_t{thread} * block.local_bytes, address, block.local_bytes);
    case Space::kParam:
      return within(block.parameter_memory, address, block.parameter_bytes);
    default:
      const std::uint64_t offset = address - block.range_start;
      return (offset & block.outside_range_bits) == 0 ? block.range_memory + offset
                                                      : find_external(block, address, writes);
  }
}

inline std::byte* find_or_fail(const BlockContext& block, std::uint32_t thread, Space space, std::uint64_t address,
                               std::uint32_t bytes, bool writes) {
  if ((address & (bytes - 1)) != 0) fail_access(thread, Code::kMisalignedAddress, space, address, bytes);
  std::byte* pointer = find(block, thread, space, address, bytes, writes);
  if (!pointer) fail_access(thread, Code::kIllegalAddress, space, address, bytes);
  return pointer;
}

template <class Element, unsigned kCount, bool kIsStore>
void transfer_as(const BlockContext& block, const LaneAccess& access, std::uint32_t first_thread, std::uint32_t lanes,
                 std::byte* data, const std::uint64_t* addresses) {
  LaneTransfer<Element, kCount, kIsStore> transfer{block, first_thread, access.space};
  for (unsigned i = 0; i < kCount; ++i) transfer.rows[i] = reinterpret_cast<Element*>(data) + i * access.width;
  transfer.run(lanes, addresses, 0);
}

}  // namespace

void fail(const BlockContext* /*block*/, std::uint32_t thread, Code code, std::string_view cause) {
  host::Trap::raise({code, std::string(cause), thread});
}

std::byte* resolve(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                   std::uint32_t bytes) {
  return find_or_fail(*block, thread, space, address, bytes, /*writes=*/false);
}

std::byte* resolve_to_write(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                            std::uint32_t bytes) {
  return find_or_fail(*block, thread, space, address, bytes, /*writes=*/true);
}

std::byte* resolve_to_fill(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                           std::uint32_t bytes) {
  std::byte* pointer = resolve_to_write(block, thread, space, address, bytes);
  exec::Block::of(block).observers().notify(&observe::BlockObserver::on_native_write, thread, space, address, bytes);
  return pointer;
}

std::uint64_t allocate_on_heap(const BlockContext* block, std::uint32_t thread, std::uint64_t bytes,
                               std::uint64_t alignment) {
  const Address address = exec::Block::of(block).grid().device->heap().allocate(bytes, alignment);
  if (address != 0)
    exec::Block::of(block).observers().notify(&observe::BlockObserver::on_heap_allocate, thread, address, bytes);
  return address;
}

void free_on_heap(const BlockContext* block, std::uint32_t thread, std::uint64_t address) {
  for (const auto& observer : exec::Block::of(block).observers()) {
    if (!observer->on_heap_free(thread, address)) return;
  }
  if (address == 0 || exec::Block::of(block).grid().device->heap().release(address)) return;
  host::Trap::raise(
      {Code::kLaunchFailed,
       fmt::format("free({:#x}) of a pointer that malloc did not return, or that is freed already", address), thread,
       FaultKind::kOther});
}

void arrive_in_cluster(const BlockContext* block, std::uint32_t thread) {
  exec::Block& own = exec::Block::of(block);
  own.cluster().arrive(own.rank(), thread);
  own.observers().notify(&observe::BlockObserver::on_cluster_arrive, thread);
}

std::uint32_t has_cluster_arrived(const BlockContext* block, std::uint32_t thread) {
  exec::Block& own = exec::Block::of(block);
  const bool has_arrived = own.cluster().is_complete_for(own.rank(), thread);
  if (has_arrived) own.observers().notify(&observe::BlockObserver::on_cluster_wait, thread);
  return has_arrived;
}

void note_iteration(const BlockContext* block, std::uint32_t thread, std::uint32_t loop, std::uint32_t line,
                    std::uint32_t reads_outside_block, std::uint64_t carried) {
  exec::Block::of(block).spin_detector().note_iteration(thread, {loop, line, reads_outside_block != 0}, carried);
}

void note_leaving(const BlockContext* block, std::uint32_t thread, std::uint32_t loop) {
  exec::Block::of(block).spin_detector().note_leaving(thread, loop);
}

void note_write(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                std::uint32_t bytes, std::uint32_t is_ordered) {
  const std::byte* cell = resolve_to_write(block, thread, space, address, bytes);
  exec::Block::of(block).spin_detector().note_write({cell, bytes}, is_ordered != 0);
}

void note_progress(const BlockContext* block) { exec::Block::of(block).spin_detector().note_progress(); }

void print(const BlockContext* block, std::string_view text) {
  exec::Block::of(block).grid().device->output().append(text);
}

void access_lanes(const BlockContext* block, const LaneAccess* access, std::uint32_t first_thread, std::uint32_t lanes,
                  std::byte* data, const std::uint64_t* addresses) {
  with_access_shape(access->element_bytes, access->count, [&]<class Element, class Count>(Element, Count) {
    access->is_store != 0
        ? transfer_as<Element, Count::value, true>(*block, *access, first_thread, lanes, data, addresses)
        : transfer_as<Element, Count::value, false>(*block, *access, first_thread, lanes, data, addresses);
  });
}

void access_affine(const BlockContext* block, const AffineAccess* affine, std::uint32_t first_thread,
                   std::uint32_t lanes, std::byte* data, std::uint64_t base, std::uint32_t headroom) {
  const auto address_of = [&](unsigned lane) {
    return base + affine->offsets[lane] + (affine->distances[lane] > headroom ? affine->wrap_step : 0);
  };
  // In a scan or at a halo, only the lanes that are masked off lie outside the shared memory.
  if (const unsigned first = std::countr_zero(lanes), count = std::popcount(lanes);
      affine->is_shared_row != 0 && std::cmp_equal(std::countr_one(lanes >> first), count)) {
    const std::uint64_t step = affine->access.element_bytes, bytes = count * step,
                        start = address_of(first) - kSharedStart;
    if (address_of(first + count - 1) == address_of(first) + bytes - step && (start & (step - 1)) == 0 &&
        start < block->shared_bytes && bytes <= block->shared_bytes - start) {
      std::byte *cells = block->shared_memory + start, *values = data + first * step;
      affine->access.is_store != 0 ? std::memcpy(cells, values, bytes) : std::memcpy(values, cells, bytes);
      return;
    }
  }
  std::uint64_t addresses[kWarpSize];
  for (unsigned lane = 0; lane < kWarpSize; ++lane) addresses[lane] = address_of(lane);
  access_lanes(block, &affine->access, first_thread, lanes, data, addresses);
}

std::uint32_t try_collective(const BlockContext* block, Strand* strand, std::uint32_t can_wait) {
  const WaitSite& site = exec::Block::of(block).strands().site_of(*strand);
  if (!strand->has_siblings && exec::Collectives::run_alone(*block, *strand, site)) return 1;
  if (can_wait) return 0;
  host::Trap::raise({Code::kLaunchTimeout, "the lanes at a warp collective wait for each other with different masks",
                     strand->first_thread});
}

void interrupt_block() { host::Trap::raise({.kind = FaultKind::kInterrupt}); }

void suspend(Strand* strand) { exec::Block::of(strand->block).fibers().suspend(); }

void exit_thread(Strand* strand) { exec::Block::of(strand->block).fibers().finish(*strand); }

void overflow_stack(Strand* strand) {
  host::Trap::raise({Code::kHardwareStackError, "stack overflow", strand->first_thread});
}

}  // namespace twinwarp::sim
