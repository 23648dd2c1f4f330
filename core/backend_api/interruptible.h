#pragma once

#include <functional>

#include "twinwarp/error.h"

namespace twinwarp::backend {

// Stops running kernels. A GPU cannot do that.
class TWINWARP_API Interruptible {
 public:
  // Returns once no kernel is running. `reason` then becomes the device's sticky error.
  virtual void interrupt(const Error& reason) = 0;
  // Each thread that waits for the device calls `poll` about twenty times a second. `poll` may call `interrupt`, and
  // must not throw. Set it before the first wait.
  virtual void while_waiting(std::function<void()> poll) = 0;

 protected:
  ~Interruptible() = default;
};

}  // namespace twinwarp::backend
