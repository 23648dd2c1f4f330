#pragma once

#include <memory>
#include <string>
#include "backend_sim/layout/kernel_plan.h"
#include "backend_sim/lift/instrumenter.h"
#include "backend_sim/model/device_model.h"
#include "core/backend_api/code_cache.h"

namespace twinwarp::sim::jit {

// All that a kernel's code depends on, apart from the schedule, the block shape and the effort.
struct KernelSource {
  const ptx::Module& module;
  const layout::ModuleLayout& layout;
  const ptx::Function& function;
  std::shared_ptr<const layout::KernelPlan> plan;
  const model::DeviceModel& model;
  layout::KernelFootprint footprint;  // The plan's, with local memory rounded up as the device lays it out.
  const backend::CodeCache* cache = nullptr;
  lift::Instrumenters instrumenters;
  std::string digest;  // Of all the above but the model. See jit/digest.h.
};

}  // namespace twinwarp::sim::jit
