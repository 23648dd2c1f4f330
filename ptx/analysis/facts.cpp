#include "ptx/analysis/facts.h"

#include <algorithm>

#include "ptx/analysis/reach.h"

namespace twinwarp::ptx {

std::optional<std::array<std::uint32_t, 3>> shape_of(const Function& kernel, std::string_view directive) {
  const auto found = kernel.directives.find(directive);
  if (found == kernel.directives.end()) return std::nullopt;
  std::array<std::uint32_t, 3> shape = {1, 1, 1};
  std::copy_n(found->second.begin(), std::min(found->second.size(), shape.size()), shape.begin());
  return shape;
}

std::optional<std::uint64_t> max_threads_per_block(const Function& kernel) {
  const auto shape = shape_of(kernel, "maxntid");
  if (!shape) return std::nullopt;
  return std::uint64_t{(*shape)[0]} * (*shape)[1] * (*shape)[2];
}

bool syncs_grid(const Module& module, const Function& kernel) {
  bool found = false;
  for (const Function* function : functions_reached(module, kernel, false)) {
    found |= function->name == "cudaCGGetIntrinsicHandle" || function->name.starts_with("cudaCGSynchronize");
    for (const Instruction& instruction : function->body) {
      for (const Operand& operand : instruction.operands) {
        found |= operand.kind == Operand::Kind::kSpecial && (operand.name == "envreg1" || operand.name == "envreg2");
      }
    }
  }
  return found;
}

}  // namespace twinwarp::ptx
