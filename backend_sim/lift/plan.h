// What a kernel can call, and where the shared and local variables of all those functions lie.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "backend_sim/lift/call_graph.h"
#include "backend_sim/lift/layout.h"
#include "support/round_up.h"

namespace twinwarp::sim {

// The stack grows upward in steps of this size. Where its depth is not known, each call takes at least one.
constexpr std::uint32_t kStackStep = 16;

// A function's local memory: its `.local` variables, and the parameters whose address it takes.
struct Frame {
  std::uint64_t bytes = 0;
  std::uint32_t alignment = kStackStep;
  std::map<std::uint32_t, std::uint64_t> offsets;  // By index in Function::variables.
};

struct KernelPlan {
  KernelPlan(const ptx::Module& module, const ptx::Function& kernel);

  CallGraph calls;
  std::vector<const ptx::Function*> functions;  // Those with a body; the kernel is first.
  std::map<const ptx::Function*, Frame> frames;
  std::map<const ptx::Variable*, std::uint64_t> shared_addresses;
  KernelFootprint footprint;
};

}  // namespace twinwarp::sim
