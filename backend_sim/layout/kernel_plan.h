// The functions that a kernel can call, and the layout of their shared and local variables.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "backend_sim/layout/call_graph.h"
#include "backend_sim/layout/module_layout.h"
#include "support/round_up.h"

namespace twinwarp::sim::layout {

// The stack grows upward in multiples of this size. If the stack is dynamic, each call takes at least this much.
constexpr std::uint32_t kStackStep = 16;

// A function's local memory: its `.local` variables, and the parameters whose address it takes.
struct Frame {
  std::uint64_t bytes = 0;
  std::uint32_t alignment = kStackStep;
  std::map<std::uint32_t, std::uint64_t> offsets;  // By index in Function::variables.
};

struct KernelFootprint {
  std::uint32_t static_shared_bytes = 0;    // Includes every function that the kernel can call.
  std::uint32_t dynamic_shared_offset = 0;  // From kSharedStart.
  std::uint32_t local_bytes = 0;            // The deepest chain of calls, not counting recursion or `alloca`.
  bool has_dynamic_stack = false;           // It uses recursion or `alloca`, and checks BlockContext::local_bytes.
};

// The one walk of a kernel's call graph. Whatever needs the reachable functions takes them from here.
struct KernelPlan {
  KernelPlan(const ptx::Module& module, const ptx::Function& kernel);

  CallGraph calls;
  std::vector<const ptx::Function*> functions;  // Only those with a body. The kernel is first.
  std::map<const ptx::Function*, Frame> frames;
  std::map<const ptx::Variable*, std::uint64_t> shared_addresses;
  KernelFootprint footprint;
};

}  // namespace twinwarp::sim::layout
