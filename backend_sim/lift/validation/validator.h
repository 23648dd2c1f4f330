#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "ptx/syntax/module.h"

namespace twinwarp::sim {

struct Match;

// Refuses PTX that a driver's compiler would refuse, with an Error of the driver's code.
class Validator {
 public:
  // Checks the module's version and target.
  explicit Validator(const ptx::Module& module);

  void check(const ptx::Function& function);
  // Whether it has met an instruction outside the table, or odd operands, which may or may not be valid.
  bool is_in_doubt() const { return is_in_doubt_; }

 private:
  const Match* check_mnemonic(const ptx::Instruction& instruction);
  void check_requirement(const ptx::Instruction& instruction) const;
  [[noreturn]] void refuse(const ptx::Instruction& instruction, std::string_view why, std::string remedy = "") const;

  const ptx::Module& module_;
  std::unordered_map<std::string, std::shared_ptr<const Match>> checked_;  // By mnemonic and number of operands.
  std::unordered_set<std::string> checked_registers_;
  bool is_in_doubt_ = false;
};

}  // namespace twinwarp::sim
