// Races between the host's own loads and stores and the device's work, in pinned and managed memory. While such work is
// pending, the host's view of its pages is guarded. An access that faults there becomes a task of its own, which
// follows what the host had waited for, and is checked like any other.
#pragma once

#include <thread>

#include "backend_sim/check/report/checker.h"

namespace twinwarp::sim::check {

// Thread-safe, and shared by all devices.
class HostAccesses {
 public:
  // Never destroyed.
  static HostAccesses& get();

  // Each does nothing unless the memory is pinned or managed.
  void watch_copy(const std::shared_ptr<const Task>& task, Address start, std::uint64_t bytes, bool is_written);
  // A launch may use any such memory. The allocations that its parameters point into are watched, and some small ones.
  void watch_launch(const std::shared_ptr<const Task>& task, Bytes parameters);
  void note_allocation(Address start, std::uint64_t bytes);
  void forget(Address start);

  // Call this before the timeline changes.
  void check_pending(const backend::CheckOptions& options);
  // Runs a stream's host function, whose accesses are ordered as that task is.
  void run_function(std::shared_ptr<const Task> task, const std::function<void()>& function,
                    const backend::CheckOptions& options);
  // Call this after the host has waited.
  void release_finished();

 private:
  struct Watch {
    std::shared_ptr<const Task> task;
    Address object, start, end;
    bool guards_reads;
  };

  // These need the lock.
  void add(Watch watch);
  void apply();

  std::mutex mutex_;
  std::vector<Watch> watches_;
  std::map<Address, std::uint64_t> small_;  // Sizes, by start.
  std::atomic<bool> has_watches_ = false;
  std::mutex hits_mutex_;  // No thread changes the timeline while another still has earlier hits to add to it.
  std::map<std::thread::id, std::shared_ptr<const Task>> functions_;
};

}  // namespace twinwarp::sim::check
