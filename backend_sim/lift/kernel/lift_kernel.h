// From PTX to the scalar IR of one thread.
#pragma once

#include "backend_sim/ir/lifted_kernel.h"
#include "backend_sim/layout/kernel_plan.h"
#include "backend_sim/lift/instrumenter.h"
#include "backend_sim/model/device_model.h"

namespace twinwarp::sim::lift::kernel {

struct Source {
  const ptx::Module& module;
  const layout::ModuleLayout& layout;
  const layout::KernelPlan& plan;  // Its first function is the kernel.
  const model::DeviceModel& model;
  Instrumenters instrumenters;
  bool notes_loops = false;  // Each back edge records its line, so that a stopped kernel can say where it was.
};

// Adds a kernel and its call graph to `into`. Throws Error for the first instruction that the simulator cannot run.
LiftedKernel lift_kernel(const Source& source, llvm::Module& into);

}  // namespace twinwarp::sim::lift::kernel
