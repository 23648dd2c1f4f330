// What the PTX ISA and ptxas 13.0 allow. tests/validation holds each rule against ptxas.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend_sim/lift/form.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim {

constexpr int kNewestIsaVersion = 90;

bool is_isa_version(int version);
// The first ISA version that has the module's target. Nothing if none does.
std::optional<int> version_of_target(const ptx::Module& module);

struct Requirement {
  int architecture = 0, version = 0;
  bool is_architecture_specific = false;
};

// A special register or a directive stands for an instruction with its name, such as `%clusterid`, as the opcode.
Requirement requirement_of(const ptx::Instruction& instruction, int architecture);

// Of the modifiers that one form of the table allows, some do not go together.
std::optional<std::string_view> find_modifier_conflict(const ptx::Instruction& instruction);

std::optional<std::string> find_operand_error(const ptx::Function& function, const ptx::Instruction& instruction,
                                              const Match& match);

// Whether only ptxas can tell if they are valid.
bool has_doubtful_operands(const ptx::Module& module, const ptx::Function& function,
                           const ptx::Instruction& instruction, const Match& match);
bool has_mixed_registers(const ptx::Function& function, const ptx::Operand& vector);

}  // namespace twinwarp::sim
