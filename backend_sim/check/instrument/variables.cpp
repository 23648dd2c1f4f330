#include "backend_sim/check/instrument/variables.h"

#include <set>
#include "backend_sim/check/instrument/rule_table.h"

namespace twinwarp::sim::check::instrument {
namespace {

using Storage = Variable::Storage;

// Matches `add.u64 d, %SP, offset`. nvcc's other additions are signed.
std::optional<std::uint64_t> merged_array_at(const ptx::Function& function, const ptx::Instruction& instruction) {
  if (instruction.operands.size() != 3 || instruction.modifiers.size() != 1 || !instruction.has("u64")) return {};
  const ptx::Operand &base = instruction.operands[1], &offset = instruction.operands[2];
  if (base.kind != ptx::Operand::Kind::kSymbol || base.symbol.kind != ptx::Symbol::Kind::kLocal) return {};
  const std::string& name = function.variables[base.symbol.index].name;
  if ((name != "%SP" && name != "%SPL") || offset.kind != ptx::Operand::Kind::kInteger) return {};
  if (rule_of(instruction) != ShadowRule::kAdd) return {};
  return offset.integer;
}

}  // namespace

Variables::Variables(const ptx::Module& module, const layout::ModuleLayout& layout, const layout::KernelPlan& plan) {
  const auto add_if_shared = [&](const ptx::Variable& variable) {
    const auto shared = plan.shared_addresses.find(&variable);
    if (shared == plan.shared_addresses.end()) return;
    add(&variable, {variable.name, variable.elements == 0 ? Storage::kDynamicShared : Storage::kShared, shared->second,
                    variable.size()});
  };
  for (std::size_t index = 0; index < module.variables.size(); ++index) {
    const ptx::Variable& variable = module.variables[index];
    add_if_shared(variable);
    const bool is_global = variable.space == ptx::Space::kGlobal;
    if ((is_global || variable.space == ptx::Space::kConst) && variable.linkage != ptx::Linkage::kExtern) {
      add(&variable,
          {variable.name, is_global ? Storage::kGlobals : Storage::kConstants, layout.offsets[index], variable.size()});
    }
  }
  for (const ptx::Function* function : plan.functions) {
    for (const ptx::Variable& variable : function->variables) add_if_shared(variable);
    for (const auto& [index, offset] : plan.frames.at(function).offsets) {
      const ptx::Variable& variable = function->variables[index];
      const bool is_merged = variable.name.starts_with("__local_depot");
      const Variable local{is_merged ? "" : variable.name, Storage::kFrame, offset, variable.size()};
      add(&variable, local);
      if (is_merged) add_merged_arrays(*function, local);
    }
  }
}

void Variables::add(const void* key, Variable variable) {
  numbers_[key] = all_.size();
  all_.push_back(std::move(variable));
}

// Each array is assumed to extend to the start of the next.
void Variables::add_merged_arrays(const ptx::Function& function, const Variable& frame) {
  std::set<std::uint64_t> starts = {frame.bytes};
  for (const ptx::Instruction& instruction : function.body)
    starts.insert(merged_array_at(function, instruction).value_or(0));
  for (const ptx::Instruction& instruction : function.body) {
    const auto start = merged_array_at(function, instruction);
    if (!start || *start >= frame.bytes) continue;
    add(&instruction, {"", Storage::kFrame, frame.start + *start, *starts.upper_bound(*start) - *start});
  }
}

std::optional<std::uint32_t> Variables::number_of(const ptx::Variable& variable) const {
  const auto found = numbers_.find(&variable);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::uint32_t> Variables::number_of(const ptx::Instruction& instruction) const {
  const auto found = numbers_.find(&instruction);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace twinwarp::sim::check::instrument
