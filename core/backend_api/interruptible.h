#pragma once

#include <functional>

#include "twinwarp/error.h"

namespace twinwarp::backend {

// A Backend that can stop its kernels is one of these too. A GPU is not.
class TWINWARP_API Interruptible {
 public:
  // Returns once no kernel runs. From then on the device fails with `reason`, as after a fault.
  virtual void interrupt(const Error& reason) = 0;
  // Each thread that waits for the device calls `poll` some twenty times a second. It may call `interrupt`, and must
  // not throw. Set it before the first wait.
  virtual void while_waiting(std::function<void()> poll) = 0;

 protected:
  ~Interruptible() = default;
};

}  // namespace twinwarp::backend
