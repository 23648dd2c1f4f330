// When a kernel gets which code. Nothing here depends on time or on a cache.
#pragma once

#include <cstdint>

#include "backend_sim/abi/strand.h"
#include "backend_sim/jit/kernel_source.h"
#include "backend_sim/jit/tier.h"

namespace twinwarp::sim::jit {

class Tiering {
 public:
  // `forced` is kAuto unless the user or a device option has chosen the schedule.
  Tiering(const KernelSource& source, Schedule forced);

  Tier quick() const;
  Tier best(Dim3 block) const;
  // Whether this launch alone calls for the best code, before any of its work has been counted.
  bool starts_with_best(Dim3 grid, Dim3 block) const;
  // How much BlockContext::work of this quick code calls for the best.
  static std::uint64_t work_before_best(const ExecutionPlan& quick);

 private:
  bool needs_whole_warps_;
  Schedule forced_;
  bool has_dynamic_stack_, is_inflated_;
  bool has_loops_ = false;
  std::uint64_t instructions_ = 0;  // In all the functions that the kernel can call.
};

}  // namespace twinwarp::sim::jit
