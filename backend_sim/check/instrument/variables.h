// The variables whose bounds a checked kernel enforces. The instrumenter and the run-time checks share this numbering.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/layout/kernel_plan.h"

namespace twinwarp::sim::check::instrument {

class Variables {
 public:
  Variables(const ptx::Module& module, const layout::ModuleLayout& layout, const layout::KernelPlan& plan);

  const std::vector<Variable>& all() const { return all_; }
  std::optional<std::uint32_t> number_of(const ptx::Variable& variable) const;
  // nvcc merges a function's local arrays into one, and takes the address of each by an instruction of its own.
  std::optional<std::uint32_t> number_of(const ptx::Instruction& instruction) const;

 private:
  void add(const void* key, Variable variable);
  void add_merged_arrays(const ptx::Function& function, const Variable& frame);

  std::vector<Variable> all_;
  std::map<const void*, std::uint32_t> numbers_;
};

}  // namespace twinwarp::sim::check::instrument
