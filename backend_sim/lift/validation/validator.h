#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "backend_sim/lift/row.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim::lift::validation {

// Rejects the PTX that a driver's JIT compiler would reject, by throwing an Error with the driver's code.
class Validator {
 public:
  // Checks the module's version and target.
  explicit Validator(const ptx::Module& module);

  void check(const ptx::Function& function);
  // Whether it has seen an instruction outside the table, or unusual operands, that only ptxas can validate.
  bool needs_ptxas() const { return needs_ptxas_; }

 private:
  const Match* check_mnemonic(const ptx::Instruction& instruction);
  void check_requirement(const ptx::Instruction& instruction) const;
  [[noreturn]] void refuse(const ptx::Instruction& instruction, std::string_view why, std::string remedy = "") const;

  const ptx::Module& module_;
  std::unordered_map<std::string, std::shared_ptr<const Match>> checked_;  // By mnemonic and number of operands.
  std::unordered_set<std::string> checked_registers_;
  bool needs_ptxas_ = false;
};

}  // namespace twinwarp::sim::lift::validation
