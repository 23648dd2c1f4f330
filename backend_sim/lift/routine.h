// Lifts one function, and is what an instruction's meaning knows of the function around it.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backend_sim/lift/check/checks.h"
#include "backend_sim/lift/check/variables.h"
#include "backend_sim/lift/contraction.h"
#include "backend_sim/lift/plan.h"
#include "backend_sim/lift/registers.h"
#include "backend_sim/lift/table.h"

namespace twinwarp::sim {

// What the functions of one kernel share.
struct Program {
  const ptx::Module& module;
  const ModuleLayout& layout;
  const ptx::Function& kernel;
  const KernelPlan& plan;
  Builder& builder;
  const Variables* variables;  // Null unless the kernel is checked.
  bool notes_loops;
  // A device function takes the opaque pointer, the top of the stack, and a cell for each result and parameter.
  std::map<const ptx::Function*, llvm::Function*> functions;
};

class Routine {
 public:
  Routine(const Program& program, const ptx::Function& source);

  void lift();

  const Program& program() const { return program_; }
  const ptx::Function& source() const { return source_; }
  Builder& builder() const { return program_.builder; }
  Registers& registers() { return registers_; }
  Contraction& contraction() { return contraction_; }
  const ptx::DataFlow& flow();
  Checks* checks() { return checks_.get(); }  // Null unless the kernel is checked.
  Value frame_start() const { return frame_start_; }

  // Null if the operand names no variable.
  const ptx::Variable* variable_of(const ptx::Operand& operand) const;
  Registers::Id register_of(std::uint32_t variable) const { return first_register_[variable]; }
  Value address_of(ptx::Symbol symbol);  // In its own state space.
  // Of a parameter that is not in memory.
  std::optional<Location> parameter_location(std::uint32_t variable, std::int64_t offset);
  Value cell_of(std::uint32_t parameter);
  Value new_parameter_cell(Scalar piece, std::size_t bytes);

  Value carry() { return registers_.read(carry_, kBool); }
  void set_carry(Value carry) { registers_.write(carry_, carry); }
  Value stack_top() { return registers_.read(stack_top_, kU64); }
  void set_stack_top(Value top, unsigned line);

  Block block_of(ptx::Symbol label);
  void call(const ptx::Function& callee, const Values& cells);
  void leave();

 private:
  void open_frame(Value stack);
  void receive_parameters(const Values& cells);
  void copy_with_frame(std::uint32_t parameter, bool to_frame);
  void begin_instruction(std::uint32_t index);
  void lift_instruction(const ptx::Instruction& instruction, const Match& match);
  void for_each_instruction(const std::function<void(std::uint32_t index)>& visit) const;
  [[noreturn]] void refuse(const ptx::Instruction& instruction, std::string_view why) const;

  const Program& program_;
  const ptx::Function& source_;
  const Frame& frame_;
  Registers registers_;
  Contraction contraction_;
  std::optional<ptx::DataFlow> flow_;
  std::vector<Registers::Id> first_register_;
  Registers::Id carry_, stack_top_;
  std::map<std::uint32_t, Value> cells_;                   // By variable.
  std::map<std::uint32_t, std::uint32_t> kernel_offsets_;  // Of a kernel's parameters, by variable.
  std::map<std::uint32_t, Block> blocks_;                  // By instruction.
  Value opaque_, frame_start_;
  std::unique_ptr<Checks> checks_;
};

// The type in which a register variable's elements are held.
Scalar scalar_of(const ptx::Variable& variable);

}  // namespace twinwarp::sim
