// Appends the operations for one lifted instruction to a program.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "backend_sim/schedule/interpreted/registers.h"

namespace llvm {
class APInt;
}

namespace twinwarp::sim::schedule::interpreted {

using bytecode::Op;
using bytecode::Register;
using bytecode::Type;

// The bits of a constant, or of a copy of one. An undefined value is 0.
std::optional<llvm::APInt> constant_bits(llvm::Value* value);
// The same, if they fit Op::immediate.
std::optional<std::uint64_t> immediate_bits(llvm::Value* value);

class Assembler {
 public:
  Assembler(bytecode::Program& program, Registers& registers) : program_(program), registers_(registers) {}

  Registers& registers() const { return registers_; }
  void set_line(unsigned line) { line_ = line; }

  // Returns `op.d`. Throws NotVectorizable if there is no handler. `work` is the cost in simple operations.
  Register emit(const Op& op, unsigned work = 1);
  std::uint32_t add_list(llvm::ArrayRef<std::uint32_t> words);
  // The work of the operations since the last call.
  std::uint64_t take_work() { return std::exchange(work_, 0); }

  Register operand(llvm::Value* value);  // A constant is put into a temporary.
  Register result(llvm::Value& value, unsigned field = 0) { return registers_.of(&value, field); }
  Register temporary(Type type) { return registers_.temporary(type); }

 private:
  bytecode::Program& program_;
  Registers& registers_;
  unsigned line_ = 0;
  std::uint64_t work_ = 0;
};

}  // namespace twinwarp::sim::schedule::interpreted
