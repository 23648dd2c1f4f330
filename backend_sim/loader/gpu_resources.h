// The registers and stack that a kernel would use on a GPU, for the limits that depend on them.
#pragma once

#include <mutex>

#include "backend_sim/layout/kernel_plan.h"
#include "core/backend_api/backend.h"

namespace twinwarp::sim::loader {

class GpuResources {
 public:
  // With no `code`, all figures are estimates.
  GpuResources(std::shared_ptr<const layout::KernelPlan> plan, const backend::MachineCode* code)
      : plan_(std::move(plan)), kernel_(*plan_->functions.front()), code_(code) {}

  // As backend::Kernel::count_registers.
  std::uint32_t count_registers(std::uint32_t enough);
  layout::FrameSizes frame_bytes();
  // The number of the kernel's blocks that are resident at once, on the whole device.
  std::uint32_t resident_blocks(const DeviceLimits& limits, const LaunchConfig& config, std::uint32_t shared_bytes);

 private:
  const std::optional<backend::MachineCode::Use>& assembled();
  std::uint32_t peak_pressure();
  bool may_wait_for_blocks();

  std::shared_ptr<const layout::KernelPlan> plan_;
  const ptx::Function& kernel_;
  const backend::MachineCode* code_;

  std::mutex mutex_;
  bool has_assembled_ = false;
  std::optional<backend::MachineCode::Use> assembled_;
  std::optional<std::uint32_t> peak_pressure_;
  std::optional<bool> may_wait_for_blocks_;
};

}  // namespace twinwarp::sim::loader
