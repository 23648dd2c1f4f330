// The sizes that ptxas and the driver hold a kernel's variables to. PTX may reach the simulator unseen by either.
#pragma once

#include "backend_sim/jit/compiler.h"
#include "core/backend_api/backend.h"

namespace twinwarp::sim {

constexpr std::uint64_t kMaxLocalBytes = 512 * 1024;  // Of a thread.

class DeclaredSizes {
 public:
  DeclaredSizes(const backend::Image& image, const DeviceLimits& limits);

  // These throw what a GPU gives for loading the module, for finding the kernel, and for launching it.
  void check_module(const layout::ModuleLayout& layout) const;
  void check_kernel(const jit::KernelSource& source) const;
  static void check_launch(const jit::KernelSource& source);

 private:
  std::string module_name_;
  std::uint64_t most_constant_bytes_;
  std::uint64_t most_shared_bytes_;
};

}  // namespace twinwarp::sim
