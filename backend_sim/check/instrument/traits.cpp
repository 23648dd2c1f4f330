#include "backend_sim/check/instrument/traits.h"

#include "backend_sim/check/instrument/dependences.h"
#include "backend_sim/check/instrument/shadows.h"

namespace twinwarp::sim::check::instrument {
namespace {

bool may_be_global(const ptx::Instruction& access) {
  return std::ranges::none_of(access.modifiers,
                              [](std::string_view each) { return each.starts_with("shared") || each == "local"; });
}

// The device runtime's functions may synchronise.
bool calls_library(const ptx::Module& module, const ptx::Instruction& instruction) {
  const std::optional<layout::CallSite> site = layout::call_site_of(instruction);
  if (!site || !site->is_direct()) return false;
  const ptx::Function& callee = module.functions[site->callee->symbol.index];
  return !callee.is_defined && callee.name != "vprintf" && callee.name != "__assertfail";
}

bool orders_some_warps(const ptx::Instruction& instruction, ShadowRule rule) {
  using enum ShadowRule;
  if (rule == kBarrier || rule == kAlignedBarrier)
    return instruction.operands.size() > (instruction.has("red") ? 3 : 1);
  return rule == kMbarrier || rule == kClusterBarrier || rule == kAsyncProduct || instruction.has("bulk");
}

}  // namespace

Traits traits_of(const ptx::Module& module, const layout::KernelPlan& plan) {
  Traits traits;
  for (const ptx::Function* function : plan.functions) {
    Symbols old_values, inputs;
    for (const ptx::Instruction& instruction : function->body) {
      const ShadowRule rule = rule_of(instruction);
      const bool is_strong = is_ordered(instruction, rule);
      const bool orders = rule == ShadowRule::kFence || calls_library(module, instruction) ||
                          (is_strong && (acquires(instruction) || releases(instruction)));
      traits.orders_some_blocks |= orders && !instruction.has("cta") && !instruction.has("proxy");
      traits.orders_some_warps |= orders || orders_some_warps(instruction, rule);
      traits.may_signal_host |= instruction.has("sys") || (instruction.has("volatile") && may_be_global(instruction));
      traits.observes_global_writes |= orders || (is_strong && !is_atomic(rule) && may_be_global(instruction));
      if (rule == ShadowRule::kAtomic && may_be_global(instruction)) add_symbols(old_values, instruction.operands[0]);
      for (const ptx::Operand& input : std::span(instruction.operands).subspan(may_have_result(instruction) ? 1 : 0))
        add_symbols(inputs, input);
    }
    traits.observes_global_writes |= overlap(old_values, inputs);
  }
  return traits;
}

}  // namespace twinwarp::sim::check::instrument
