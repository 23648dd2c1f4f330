#pragma once

#include "backend_cuda/driver/context.h"
#include "core/backend_api/backend.h"

namespace twinwarp::cuda::execution {

class Kernel final : public backend::Kernel {
 public:
  Kernel(driver::Context& context, CUfunction function, std::string symbol);

  const backend::KernelTraits& traits() const override { return traits_; }
  void allow_dynamic_shared(std::uint32_t bytes) override;
  void allow_large_clusters(bool allowed) override;

  CUfunction function() const { return function_; }
  const std::shared_ptr<const std::string>& symbol() const { return symbol_; }

 private:
  driver::Context& context_;
  CUfunction function_;
  std::shared_ptr<const std::string> symbol_;
  backend::KernelTraits traits_;
};

// Loads the newest cubin that runs on the device, or else has the driver compile the newest PTX that does.
std::unique_ptr<backend::Module> load_module(driver::Context& context, const backend::Image& image,
                                             int compute_capability);

}  // namespace twinwarp::cuda::execution
