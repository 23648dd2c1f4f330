// Resolves a call to the functions that it may reach.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ptx/syntax/module.h"

namespace twinwarp::sim::layout {

// `call (results), callee, (arguments), targets`
struct CallSite {
  std::span<const ptx::Operand> results, arguments;
  const ptx::Operand* callee = nullptr;
  const ptx::Operand* targets = nullptr;  // A prototype, a list of targets, or a table.

  bool is_direct() const { return callee->symbol.kind == ptx::Symbol::Kind::kFunction; }
};

// Empty if the instruction is not a well-formed call.
std::optional<CallSite> call_site_of(const ptx::Instruction& instruction);

// A function's address encodes its index. It is aligned because C++ keeps a flag in the low bit of a pointer to a
// member.
constexpr std::uint64_t function_address(std::uint32_t index) { return 16 * (std::uint64_t{index} + 1); }

class CallGraph {
 public:
  explicit CallGraph(const ptx::Module& module) : module_(module) {}

  // Indices in Module::functions. An indirect call may reach any function that matches its signature and whose address
  // is taken.
  std::vector<std::uint32_t> callees(const ptx::Function& caller, const CallSite& site) const;

 private:
  const std::vector<bool>& address_taken() const;

  const ptx::Module& module_;
  mutable std::vector<bool> address_taken_;  // Computed on first use, since few kernels need it.
};

// Whether this is the last parameter of a variadic function. It denotes an array in the caller's frame, and a call may
// omit it.
inline bool is_unsized(const ptx::Variable& variable) {
  return variable.space == ptx::Space::kParam && variable.size() == 0;
}

inline bool is_variadic(const ptx::Function& function) {
  return !function.parameters.empty() && is_unsized(function.variables[function.parameters.back()]);
}

// Whether each operand has the size of the callee's parameter or result.
bool matches_signature(const ptx::Function& caller, const CallSite& site, const ptx::Function& callee);

}  // namespace twinwarp::sim::layout
