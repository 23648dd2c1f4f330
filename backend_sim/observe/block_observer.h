#pragma once

#include <cstdint>
#include <span>

#include "backend_sim/abi/async_calls.h"
#include "backend_sim/abi/fault.h"
#include "backend_sim/abi/observer_calls.h"
#include "backend_sim/observe/subjects.h"
#include "support/observer_list.h"

namespace twinwarp::sim::observe {

// Some lanes of one warp: bit `i` of `mask` is thread `first_thread + i` of the block.
struct Lanes {
  std::uint32_t first_thread;
  std::uint32_t mask;
};

struct Access {
  std::uint32_t line;  // In the PTX.
  AccessKind kind;
  Space space;
  std::uint32_t bytes;             // For each lane.
  const std::uint64_t* addresses;  // By bit of the mask.
};

// Identifies an mbarrier throughout its cluster: its host pointer.
using MbarrierId = const void*;

// How a thread learns that an asynchronous copy is complete.
struct Completion {
  CopyGroup group = CopyGroup::kPlain;  // Unless it has an mbarrier.
  MbarrierId mbarrier = nullptr;
  std::uint32_t transaction = 0;  // Counts those that the block has issued.
};

// A contiguous part of an asynchronous copy, by host pointers. Bytes beyond `source_bytes` are filled.
struct AsyncCopy {
  const std::byte *to, *from;
  std::uint32_t bytes, source_bytes;
  bool is_reduction;
};

// An access that a native makes for a thread, by its host pointer.
struct NativeAccess {
  const std::byte* start;
  std::uint32_t bytes;
  AccessKind kind;
  bool is_texture = false;
};

// The stream of a kernel's own launch or event.
struct DeviceStream {
  enum class Kind { kOfBlock, kOfThread, kTail, kFireAndForget, kCreated };

  Kind kind;
  std::uint64_t handle;  // Unique in the grid.
};

// Watches the blocks that one worker runs in one BlockContext, one after another. `thread` is an index in the block.
// A fault leaves the kernel by a long jump, so on_end does not follow on_fault.
class BlockObserver {
 public:
  virtual ~BlockObserver() = default;

  // `index` counts through each cluster before the next. A cluster's blocks begin in rank order, before any of them
  // runs. `cluster` is null for a launch without clusters.
  virtual void on_begin(const LaunchInfo& /*launch*/, std::uint64_t /*index*/, const Attachments* /*cluster*/) {}
  virtual void on_end() {}
  // Only the device's first fault is reported. For a deadlock or a timeout, `waiting` has the threads still alive.
  virtual void on_fault(const Fault& /*fault*/, std::span<const std::uint32_t> /*waiting*/) {}

  // From here to the block's end, each warp of the mask runs as several strands.
  virtual void on_split(std::uint32_t /*warps*/) {}

  // These two come only if Requirements::events asks for them. abi/observer_calls.h says when.
  virtual void on_line(Lanes /*lanes*/, std::uint32_t /*ptx_line*/) {}
  virtual void on_access(Lanes /*lanes*/, const Access& /*access*/) {}
  // A native has written these bytes on the thread's behalf.
  virtual void on_native_write(std::uint32_t /*thread*/, Space /*space*/, std::uint64_t /*address*/,
                               std::uint32_t /*bytes*/) {}

  virtual void on_native_access(std::uint32_t /*thread*/, const NativeAccess& /*access*/) {}

  virtual void on_barrier_arrive(unsigned /*barrier*/, unsigned /*warp*/, std::uint32_t /*lanes*/) {}
  virtual void on_barrier_release(unsigned /*barrier*/, std::uint32_t /*waiting_warps*/, bool /*is_whole_block*/) {}
  // The warp schedule does not report the collectives that it completes in generated code.
  virtual void on_collective(unsigned /*warp*/, std::uint32_t /*members*/, std::uint32_t /*live_lanes*/) {}
  virtual void on_cluster_arrive(std::uint32_t /*thread*/) {}
  virtual void on_cluster_wait(std::uint32_t /*thread*/) {}

  virtual void on_copy_issue(std::uint32_t /*thread*/, const AsyncCopy& /*copy*/, const Completion& /*completion*/) {}
  virtual void on_tensor_map_use(std::uint32_t /*thread*/, const std::byte* /*map*/, const Completion& /*completion*/) {
  }
  // Only for cp.async.
  virtual void on_copy_complete(std::uint32_t /*thread*/, const AsyncCopy& /*copy*/) {}
  virtual void on_transaction_complete(const Completion& /*completion*/) {}

  virtual void on_mbarrier_access(std::uint32_t /*thread*/, std::uint64_t /*address*/, bool /*initialises*/) {}
  // The thread has arrived: itself, or by the completion of its cp.async copies.
  virtual void on_mbarrier_arrive(std::uint32_t /*thread*/, MbarrierId /*mbarrier*/, bool /*is_by_copies*/) {}
  virtual void on_mbarrier_phase_end(MbarrierId /*mbarrier*/) {}
  // The thread's wait has succeeded.
  virtual void on_mbarrier_wait(std::uint32_t /*thread*/, MbarrierId /*mbarrier*/) {}

  virtual void on_nested_launch(std::uint32_t /*thread*/, DeviceStream /*stream*/, const LaunchInfo& /*child*/) {}
  virtual void on_nested_record(std::uint32_t /*thread*/, DeviceStream /*stream*/, std::uint64_t /*event*/) {}
  virtual void on_nested_wait(std::uint32_t /*thread*/, DeviceStream /*stream*/, std::uint64_t /*event*/) {}

  virtual void on_heap_allocate(std::uint32_t /*thread*/, Address /*start*/, std::uint64_t /*bytes*/) {}
  // Returning false skips the free, for a double free that the observer has reported.
  virtual bool on_heap_free(std::uint32_t /*thread*/, Address /*start*/) { return true; }
};

using BlockObservers = ObserverList<BlockObserver>;

// Returns an index into BlockContext::observer_states, through which an instrumenter's own natives find their
// observer. Call it once for each kind of observer.
unsigned reserve_state_slot();

}  // namespace twinwarp::sim::observe
