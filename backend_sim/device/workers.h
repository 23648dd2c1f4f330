#pragma once

#include <mutex>
#include <thread>
#include <vector>

#include "backend_sim/device/address_space.h"
#include "backend_sim/device/queue.h"
#include "backend_sim/device/watchdog.h"

namespace twinwarp::sim {

class Worker;

// The threads that do a queue's work: one for each core, and one for the program's own callbacks.
class Workers {
 public:
  // With a `count` of 0, one for each core that the process may use.
  Workers(Queue& queue, const AddressSpace& memory, unsigned count, Watchdog::Duties duties);
  // Finishes all the work first.
  ~Workers();

  // Fails the queue, and returns once every worker has left its kernel.
  void interrupt(const Error& reason);

 private:
  std::uint32_t find_loop(const Grid& grid) const;
  void signal_workers();
  void stop();

  Queue& queue_;
  std::vector<Worker*> workers_;  // Each belongs to its thread.
  std::vector<std::thread> threads_;
  std::optional<Watchdog> watchdog_;
};

}  // namespace twinwarp::sim
