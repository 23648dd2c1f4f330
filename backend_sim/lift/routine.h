// The state of one function while it is lifted: its registers, frame, parameters and labels.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include <set>
#include "backend_sim/layout/kernel_plan.h"
#include "backend_sim/lift/contraction.h"
#include "backend_sim/lift/location.h"
#include "backend_sim/lift/refusal.h"
#include "backend_sim/lift/registers.h"

namespace twinwarp::sim::lift {

// The state that all functions of one kernel share.
struct Program {
  const ptx::Module& module;
  const layout::ModuleLayout& layout;
  const ptx::Function& kernel;
  const layout::KernelPlan& plan;
  Builder& builder;
  const model::DeviceModel& model;
  unsigned parameter_shadow_scale;  // The sum over all instrumenters.
  // A device function takes the opaque pointer, the top of the stack, and a cell for each result and parameter.
  std::map<const ptx::Function*, llvm::Function*> functions;
};

class Routine {
 public:
  Routine(const Program& program, const ptx::Function& source);

  // Starts the function's body: its frame, its parameters, and a basic block for each instruction in `branch_targets`.
  void enter(const Values& arguments, const std::set<std::uint32_t>& branch_targets);
  // Starts a new basic block if this instruction needs one.
  void begin_instruction(std::uint32_t index);
  // Calls `before_leaving` if the function can run off the end of its body.
  void finish(const std::function<void()>& before_leaving);

  const Program& program() const { return program_; }
  const ptx::Function& source() const { return source_; }
  Builder& builder() const { return program_.builder; }
  Registers& registers() { return registers_; }
  Contraction& contraction() { return contraction_; }
  const ptx::DataFlow& flow();
  Value frame_start() const { return frame_start_; }

  // Null if the operand names no variable.
  const ptx::Variable* variable_of(const ptx::Operand& operand) const;
  Registers::Id register_of(std::uint32_t variable) const { return first_register_[variable]; }
  Value address_of(ptx::Symbol symbol);  // The address in the symbol's own state space.
  // Empty if the parameter is in memory.
  std::optional<Location> parameter_location(std::uint32_t variable, std::int64_t offset);
  Value cell_of(std::uint32_t parameter);
  Value new_parameter_cell(Scalar piece, std::size_t bytes);

  Value carry() { return registers_.read(carry_, kBool); }
  void set_carry(Value carry) { registers_.write(carry_, carry); }
  Value stack_top() { return registers_.read(stack_top_, kU64); }
  void set_stack_top(Value top, unsigned line);

  BlockRef block_of(ptx::Symbol label);
  void call(const ptx::Function& callee, const Values& cells);
  void leave();

 private:
  void open_frame(Value stack);
  void receive_parameters(const Values& cells);
  void copy_with_frame(std::uint32_t parameter, bool to_frame);

  const Program& program_;
  const ptx::Function& source_;
  const layout::Frame& frame_;
  Registers registers_;
  Contraction contraction_;
  std::optional<ptx::DataFlow> flow_;
  std::vector<Registers::Id> first_register_;
  Registers::Id carry_, stack_top_;
  std::map<std::uint32_t, Value> cells_;                   // By variable.
  std::map<std::uint32_t, std::uint32_t> kernel_offsets_;  // The offsets of a kernel's parameters, by variable.
  std::map<std::uint32_t, BlockRef> blocks_;               // By instruction.
  Value opaque_, frame_start_;
};

// The type in which a register variable's elements are held.
Scalar scalar_of(const ptx::Variable& variable);

}  // namespace twinwarp::sim::lift
