// The limits that ptxas and the driver put on a kernel's variables. PTX can reach the simulator without passing through
// either.
#pragma once

#include "backend_sim/jit/compiler.h"
#include "core/backend_api/backend.h"

namespace twinwarp::sim::loader {

class DeclaredSizes {
 public:
  DeclaredSizes(const backend::Image& image, const DeviceLimits& limits);

  // These throw a GPU's errors for loading the module, finding the kernel, and launching it.
  void check_module(const layout::ModuleLayout& layout) const;
  void check_kernel(const jit::KernelSource& source) const;
  static void check_launch(const jit::KernelSource& source);

 private:
  std::string module_name_;
  std::uint64_t most_constant_bytes_;
  std::uint64_t most_shared_bytes_;
};

}  // namespace twinwarp::sim::loader
