#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <thread>

#include "backend_cuda/context.h"

namespace twinwarp::cuda {

// Ends the process if a kernel runs for too long: nothing less stops one on a GPU.
class Watchdog {
 public:
  Watchdog(const Context& context, std::chrono::duration<double> limit);

  // The stream's work between this call and the end of its result counts as the kernel's.
  [[nodiscard]] std::shared_ptr<void> watch(CUstream stream, const std::string& symbol) const;

 private:
  struct Running;

  const Context& context_;
  std::shared_ptr<Running> running_;  // The driver's callbacks may outlive this object.
  std::jthread thread_;
};

}  // namespace twinwarp::cuda
