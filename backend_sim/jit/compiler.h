// From a kernel's PTX to code that the device can call. No LLVM type shows here.
#pragma once

#include <memory>
#include <string>

#include "abi/strand.h"
#include "lift/layout.h"
#include "ptx/module.h"

namespace twinwarp::sim {

struct KernelSource {
  const ptx::Module& module;
  const ModuleLayout& layout;
  const ptx::Function& function;
  KernelFootprint footprint;
};

struct Executable {
  Plan plan;
  std::shared_ptr<void> entry;  // A WarpEntry or a ThreadEntry, as the plan says. It owns the code.
};

// Both throw Error for PTX that the simulator cannot run, and may be called from several threads at once.

Executable compile_for_threads(const KernelSource& source);

// With no entry, `refusal` says why the warp schedule cannot take the kernel.
Executable compile_for_warps(const KernelSource& source, Dim3 block, std::string& refusal);

// The kernel's lifted IR, from which both schedules start.
std::string show_lifted(const KernelSource& source);

}  // namespace twinwarp::sim
