// What the blocks of a checked launch share.
#pragma once

#include "backend_sim/check/instrument/traits.h"
#include "backend_sim/check/report/findings.h"
#include "backend_sim/observe/block_observer.h"

namespace twinwarp::sim::check {

struct ModuleSites {
  std::uint32_t first;
};

struct KernelFacts {
  explicit KernelFacts(const observe::KernelInfo& kernel);

  std::vector<Variable> variables;
  instrument::Traits traits;
  std::uint32_t first_site;
};

class Launch {
 public:
  Launch(const observe::LaunchInfo& info, const backend::CheckOptions& options);

  // The task to add to the timeline.
  Task describe(const observe::LaunchInfo& info) const;
  // Each block calls these.
  const Task::Start& begin_block(const BlockContext& context);
  void end_block();

  // As Object::device.
  const void* device() const { return &options_; }

  // How many of the kernel's parameters have this value.
  std::size_t count_arguments(Address value) const;

  // For the kernel's own launches and events. `known` is what the calling thread knows.
  void add_child(const observe::LaunchInfo& child, observe::DeviceStream stream, std::uint64_t block,
                 std::uint32_t thread, const VectorClock& known);
  void record_event(std::uint64_t event, observe::DeviceStream stream, std::uint64_t block, std::uint32_t thread);
  void wait_for_event(std::uint64_t event, observe::DeviceStream stream, std::uint64_t block, std::uint32_t thread);

  const KernelFacts& kernel;
  const std::uint32_t shared_end;  // The end of the shared memory that the launch requested.
  std::shared_ptr<const Task> task;
  Findings findings;
  std::once_flag meets_host, signals_host, triggers, waits_before_trigger;

 private:
  StreamClock& clock_of(observe::DeviceStream stream, std::uint64_t block, std::uint32_t thread);

  const backend::CheckOptions& options_;
  std::once_flag has_started_;
  Task::Start start_;
  std::vector<Address> arguments_;  // Sorted.
  alignas(64) std::atomic<std::uint64_t> blocks_ended_ = 0;

  std::mutex streams_mutex_;
  std::map<std::tuple<observe::DeviceStream::Kind, std::uint64_t, std::uint32_t>, StreamClock> streams_;
  std::map<std::uint64_t, VectorClock> events_;
};

}  // namespace twinwarp::sim::check
