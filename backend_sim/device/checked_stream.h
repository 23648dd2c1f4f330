// Tells the checks what a stream of a checked device is given. On any other device it does nothing.
#pragma once

#include "backend_sim/check/timeline.h"
#include "backend_sim/device/device.h"

namespace twinwarp::sim {

check::Task task_of(const Grid& grid, const LaunchConfig& config);

class CheckedStream {
 public:
  using Work = std::function<void()>;

  CheckedStream(Device& device, std::shared_ptr<StreamOrder::StreamState> stream)
      : device_(device), stream_(std::move(stream)) {}

  void launch(Grid& grid, const LaunchConfig& config) const;
  // Each gives the work, with its checks before it. A fill has no source.
  Work copy(Address to, std::optional<Address> from, std::size_t bytes, Work work) const;
  Work call_host(Work work) const;
  // Only for a checked device.
  Work free(Address start) const;

  check::Clock record() const;
  void wait(const check::Clock& event) const;
  void host_waits() const;

 private:
  check::Timeline::Stream clocks() const;

  Device& device_;
  std::shared_ptr<StreamOrder::StreamState> stream_;
};

}  // namespace twinwarp::sim
