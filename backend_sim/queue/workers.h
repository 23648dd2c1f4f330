#pragma once

#include <mutex>
#include <thread>
#include <vector>

#include "backend_sim/memory/address_space.h"
#include "backend_sim/queue/queue.h"
#include "backend_sim/queue/watchdog.h"

namespace twinwarp::sim::queue {

class Worker;

// The threads that run a queue's jobs: one worker for each core, and one thread for the program's callbacks.
class Workers {
 public:
  // A `count` of 0 starts one worker for each available core.
  Workers(Queue& queue, const memory::AddressSpace& memory, unsigned count, Watchdog::Settings settings);
  // Finishes all the work first.
  ~Workers();

  std::size_t count() const { return workers_.size(); }

  // Fails the queue, and returns once every worker has left its kernel.
  void interrupt(const Error& reason);

 private:
  std::uint32_t find_loop(const exec::Grid& grid) const;
  void signal_workers();
  void stop();

  Queue& queue_;
  bool is_debugged_;
  std::vector<Worker*> workers_;  // Each belongs to its thread.
  std::vector<std::thread> threads_;
  std::optional<Watchdog> watchdog_;
};

}  // namespace twinwarp::sim::queue
