// Emits the instructions that do more than compute: marks, natives, atomics, and accesses to cells.
#pragma once

#include "backend_sim/schedule/interpreted/assembler.h"
#include "backend_sim/schedule/vocabulary.h"

namespace twinwarp::sim::schedule::interpreted {

class EffectEmitter {
 public:
  EffectEmitter(Assembler& assembler, bytecode::Program& program, ExecutionPlan& plan, const Natives& natives)
      : out_(assembler), program_(program), plan_(plan), natives_(natives) {}

  // Returns false for any other instruction.
  bool try_emit(llvm::Instruction& instruction);

 private:
  void emit_mark(Mark mark, llvm::CallInst& call);
  void emit_read(bytecode::Source source, llvm::CallInst& call, std::uint32_t offset);
  void emit_access(llvm::CallInst& call);
  void emit_wait(llvm::CallInst& call);
  void emit_native(llvm::CallInst& call);
  void emit_per_strand(llvm::CallInst& mark);
  void emit_atomic(llvm::Instruction& atomic);
  std::uint32_t add_native(const llvm::Function& declaration);

  Assembler& out_;
  bytecode::Program& program_;
  ExecutionPlan& plan_;
  const Natives& natives_;
};

}  // namespace twinwarp::sim::schedule::interpreted
