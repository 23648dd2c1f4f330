#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "backend_sim/lift/instrumenter.h"
#include "backend_sim/memory/memory_observer.h"
#include "backend_sim/observe/block_observer.h"
#include "backend_sim/observe/task_observer.h"
#include "core/backend_api/checks.h"

namespace twinwarp::sim::observe {

// What an observer needs of its device.
struct Requirements {
  KernelEvents events;
  bool exact_addresses = false;  // No launch reads a copy of an input in its place.
  bool red_zones = false;        // Allocations have gaps between them, and freed addresses are quarantined.

  Requirements& operator|=(const Requirements& other);
};

// A task of a stream. An observer may wrap it, to act when the stream reaches it.
using Work = std::function<void()>;

// Watches one device. Events come from any thread. Register a new observer in plugin/observers.cpp.
class DeviceObserver : public memory::MemoryObserver {
 public:
  virtual Requirements requirements() const { return {}; }
  // For an observer that needs more than the standard events: adds its own code to each kernel. May return null.
  virtual std::shared_ptr<const lift::Instrumenter> instrumenter() const { return nullptr; }
  // `context` holds each of the blocks that the result will watch. May return null.
  virtual std::unique_ptr<BlockObserver> make_block_observer(BlockContext& /*context*/) { return nullptr; }

  // Asked at each launch. If so, the kernel's blocks run in the same order every time.
  virtual bool needs_one_worker(const KernelInfo& /*kernel*/) const { return false; }

  virtual void on_load(const ModuleInfo& /*module*/) {}

  // Work is reported as it is submitted, in program order.
  virtual void on_launch(const StreamInfo& /*stream*/, const LaunchInfo& /*launch*/, Bytes /*parameters*/) {}
  virtual void on_copy(const StreamInfo& /*stream*/, const CopyInfo& /*copy*/, Work& /*work*/) {}
  virtual void on_host_function(const StreamInfo& /*stream*/, Work& /*work*/) {}
  // May return null.
  virtual std::unique_ptr<TaskObserver> on_host_task(const StreamInfo& /*stream*/, const backend::HostTask& /*task*/) {
    return nullptr;
  }
  // The allocation counts as freed from this point of the stream. `work` starts empty.
  virtual void on_free_async(const StreamInfo& /*stream*/, Address /*start*/, Work& /*work*/) {}
  // As backend::Checking's calls. `work` starts empty.
  virtual void on_allocate_async(const StreamInfo& /*stream*/, Address /*start*/, Work& /*work*/) {}
  virtual void on_settle_allocation(Address /*start*/) {}
  virtual void on_allow_early_start(const StreamInfo& /*stream*/) {}
  virtual void on_add_region(Address /*start*/, std::uint64_t /*bytes*/) {}
  virtual void on_free_region(Address /*start*/) {}
  virtual void on_add_piece(const StreamInfo& /*stream*/, Address /*start*/, std::uint64_t /*bytes*/, Work& /*work*/) {}
  virtual void on_remove_pieces(Address /*start*/, std::uint64_t /*bytes*/) {}
  // The stream writes a word once its work so far is done. `on_other_write` reports it too.
  virtual void on_signal(const StreamInfo& /*stream*/, Address /*word*/, Work& /*work*/) {}
  // The stream waits for a word in memory, or for another process.
  virtual void on_listen(const StreamInfo& /*stream*/) {}
  // A stream memory operation, or a kernel's own memcpy or memset.
  virtual void on_other_write(Address /*start*/, std::uint64_t /*bytes*/) {}
  virtual void on_event_record(const StreamInfo& /*stream*/, const EventInfo& /*event*/) {}
  // The event may be another device's.
  virtual void on_stream_wait(const StreamInfo& /*stream*/, const EventInfo& /*event*/) {}

  // The host has seen this work complete.
  virtual void on_host_wait_for_stream(const StreamInfo& /*stream*/) {}
  virtual void on_host_wait_for_event(const EventInfo& /*event*/) {}
  virtual void on_host_wait_for_device() {}
  // A wait for a word in memory, or for another process, has ended. It may have been for any work that has started.
  virtual void on_external_wait() {}

  // These bracket each stretch in which a worker runs blocks of the launch, on that worker's thread.
  virtual void on_worker_enter(const LaunchInfo& /*launch*/) {}
  virtual void on_worker_leave(const LaunchInfo& /*launch*/) {}

  // For backend::Checking, from an observer that remembers allocations.
  virtual std::optional<backend::Checking::History> history_of(Address /*address*/) { return std::nullopt; }
  virtual void find_leaks(std::vector<backend::Finding>& /*leaks*/) {}
};

using DeviceObservers = ObserverList<DeviceObserver>;

Requirements requirements_of(const DeviceObservers& observers);
lift::Instrumenters instrumenters_of(const DeviceObservers& observers);

}  // namespace twinwarp::sim::observe
