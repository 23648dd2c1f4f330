// What generated code and native functions ask of the block that they run in.
#include "abi/device_calls.h"

#include <fmt/core.h>

#include <cstring>

#include "device/block.h"
#include "device/trap.h"

namespace twinwarp::sim {
namespace {

constexpr const char* kSpaceNames[] = {"generic", "global", "shared", "local", "parameter"};

[[noreturn, gnu::cold]] void fail_access(std::uint32_t thread, Code code, Space space, std::uint64_t address,
                                         std::uint32_t bytes) {
  Trap::spring({code,
                fmt::format("{} address {:#x} in an access to {} byte(s) of {} memory",
                            code == Code::kMisalignedAddress ? "misaligned" : "illegal", address, bytes,
                            kSpaceNames[static_cast<unsigned>(space)]),
                thread});
}

// Null outside the space.
inline std::byte* find(const BlockContext& block, std::uint32_t thread, Space space, std::uint64_t address,
                       std::uint32_t bytes) {
  const auto within = [bytes](std::byte* memory, std::uint64_t offset, std::uint32_t size) {
    return offset < size && bytes <= size - offset ? memory + offset : nullptr;
  };
  if (space == Space::kGeneric && address - block.windows < window_offset(Space::kParam) + kWindowBytes) {
    space = static_cast<Space>(static_cast<unsigned>(Space::kShared) + (address - block.windows) / kWindowBytes);
    address -= block.windows + window_offset(space);
  }
  switch (space) {
    case Space::kShared:
      if (address < kSharedStart && Block::of(&block).grid().uses_reserved_shared) {
        return within(block.shared_memory - kSharedStart, address, kSharedStart);
      }
      if (address >= kClusterStep) {
        const Block* peer = Block::of(&block).peer(address / kClusterStep - 1);
        return peer ? within(peer->shared_memory, address % kClusterStep - kSharedStart, block.shared_bytes) : nullptr;
      }
      return within(block.shared_memory, address - kSharedStart, block.shared_bytes);
    case Space::kLocal:
      return within(block.local_memory + std::size_t{thread} * block.local_bytes, address, block.local_bytes);
    case Space::kParam:
      return within(block.parameter_memory, address, block.parameter_bytes);
    default:
      const std::uint64_t offset = address - block.range_start;
      return (offset & block.outside_range_bits) == 0 ? block.range_memory + offset : nullptr;
  }
}

inline std::byte* find_or_fail(const BlockContext& block, std::uint32_t thread, Space space, std::uint64_t address,
                               std::uint32_t bytes) {
  if ((address & (bytes - 1)) != 0) fail_access(thread, Code::kMisalignedAddress, space, address, bytes);
  std::byte* pointer = find(block, thread, space, address, bytes);
  if (!pointer) fail_access(thread, Code::kIllegalAddress, space, address, bytes);
  return pointer;
}

struct LaneRequest {
  const BlockContext& block;
  LaneAccess access;
  std::uint32_t first_thread, lanes;
  std::byte* data;
};

template <class Element, class AddressOf>
void transfer(const LaneRequest& request, const AddressOf& address_of) {
  const LaneAccess access = request.access;
  const std::uint32_t bytes = sizeof(Element) * access.count;
  auto* rows = reinterpret_cast<Element*>(request.data);
  const auto cell = [&](unsigned lane) {
    return reinterpret_cast<Element*>(
        find_or_fail(request.block, request.first_thread + lane, access.space, address_of(lane), bytes));
  };
  if (access.count == 1) {
    if (access.is_store) return for_each_lane(request.lanes, [&](unsigned lane) { *cell(lane) = rows[lane]; });
    return for_each_lane(request.lanes, [&](unsigned lane) { rows[lane] = *cell(lane); });
  }
  // A lane's elements move in one piece, since another thread may be polling them.
  for_each_lane(request.lanes, [&](unsigned lane) {
    Element own[8];
    if (!access.is_store) std::memcpy(own, cell(lane), bytes);
    for (unsigned i = 0; i < access.count; ++i) {
      Element& in_row = rows[i * access.width + lane];
      access.is_store ? own[i] = in_row : in_row = own[i];
    }
    if (access.is_store) std::memcpy(cell(lane), own, bytes);
  });
}

template <class AddressOf>
void transfer_any(const LaneRequest& request, const AddressOf& address_of) {
  switch (request.access.element_bytes) {
    case 1:
      return transfer<std::uint8_t>(request, address_of);
    case 2:
      return transfer<std::uint16_t>(request, address_of);
    case 4:
      return transfer<std::uint32_t>(request, address_of);
    default:
      return transfer<std::uint64_t>(request, address_of);
  }
}

}  // namespace

void fail(const BlockContext* /*block*/, std::uint32_t thread, Code code, std::string_view cause) {
  Trap::spring({code, std::string(cause), thread});
}

std::byte* resolve(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                   std::uint32_t bytes) {
  return find_or_fail(*block, thread, space, address, bytes);
}

std::uint64_t allocate_on_heap(const BlockContext* block, std::uint64_t bytes) {
  return Block::of(block).grid().heap->allocate(bytes);
}

void free_on_heap(const BlockContext* block, std::uint32_t thread, std::uint64_t address) {
  if (address == 0 || Block::of(block).grid().heap->release(address)) return;
  Trap::spring(
      {Code::kLaunchFailed, fmt::format("free({:#x}), which malloc did not give or is free already", address), thread});
}

void arrive_in_cluster(const BlockContext* block, std::uint32_t thread) {
  Block& own = Block::of(block);
  own.cluster().arrive(own.rank(), thread);
}

std::uint32_t has_cluster_arrived(const BlockContext* block, std::uint32_t thread) {
  Block& own = Block::of(block);
  return own.cluster().is_complete_for(own.rank(), thread);
}

void note_progress(const BlockContext* block) { Block::of(block).note_progress(); }

void print(const BlockContext* block, std::string_view text) { Block::of(block).grid().output->append(text); }

void access_lanes(const BlockContext* block, const LaneAccess* access, std::uint32_t first_thread, std::uint32_t lanes,
                  std::byte* data, const std::uint64_t* addresses) {
  transfer_any({*block, *access, first_thread, lanes, data}, [addresses](unsigned lane) { return addresses[lane]; });
}

void access_affine(const BlockContext* block, const AffineAccess* affine, std::uint32_t first_thread,
                   std::uint32_t lanes, std::byte* data, std::uint64_t base, std::uint32_t room) {
  transfer_any({*block, affine->access, first_thread, lanes, data}, [=](unsigned lane) {
    return base + affine->offsets[lane] + (affine->distances[lane] > room ? affine->wrap_step : 0);
  });
}

std::uint32_t try_collective(const BlockContext* block, Strand* strand, std::uint32_t can_wait) {
  const WaitSite& site = Block::of(block).strands().site_of(*strand);
  if (!strand->has_siblings && Collectives::run_alone(*strand, site)) return 1;
  if (can_wait) return 0;
  Trap::spring({Code::kLaunchTimeout,
                fmt::format("a deadlock: the lanes at the warp collective on PTX line {} name each other, but in "
                            "different masks",
                            site.line),
                strand->first_thread});
}

void suspend(Strand* strand) { Block::of(strand->block).fibers().suspend(); }

void exit_thread(Strand* strand) { Block::of(strand->block).fibers().finish(*strand); }

void overflow_stack(Strand* strand) {
  Trap::spring({Code::kHardwareStackError, "a stack overflow", strand->first_thread});
}

}  // namespace twinwarp::sim
