#pragma once

#include <mutex>
#include <thread>
#include <vector>

#include "device/address_space.h"
#include "device/queue.h"

namespace twinwarp::sim {

// The threads that do a queue's work: one for each core, and one for the program's own callbacks.
class Workers {
 public:
  // With a `count` of 0, one for each core that the process may use.
  Workers(Queue& queue, const AddressSpace& memory, unsigned count);
  // Finishes all the work first.
  ~Workers();

 private:
  void stop();

  Queue& queue_;
  std::vector<std::thread> threads_;
};

}  // namespace twinwarp::sim
