#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <thread>

#include "backend_cuda/driver/context.h"

namespace twinwarp::cuda::execution {

// Ends the process if a kernel runs for too long, since nothing else stops a kernel on a GPU.
class Watchdog {
 public:
  Watchdog(const driver::Context& context, std::chrono::duration<double> limit);

  // Times the stream's work from this call until the result is destroyed, as that kernel's.
  [[nodiscard]] std::shared_ptr<void> watch(CUstream stream, const std::string& symbol) const;

 private:
  struct Running;

  const driver::Context& context_;
  std::shared_ptr<Running> running_;  // The driver's callbacks may outlive this object.
  std::jthread thread_;
};

}  // namespace twinwarp::cuda::execution
