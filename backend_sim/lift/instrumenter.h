// The interface by which checks and observers add code to a kernel. Several instrumenters can be active at once.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>
#include "backend_sim/lift/row.h"

namespace twinwarp::sim::lift {

// Instruments one function while it is lifted. Each hook may emit code, and may keep values in the routine's registers.
class FunctionHooks : public BuilderHooks {
 public:
  // Returns true if the hook has emitted the instruction in its own way. `guard` may not exist.
  virtual bool replace(const ptx::Instruction& /*instruction*/, Value /*guard*/) { return false; }

  // For each other instruction, in this order. The middle two run under the guard, unless the row is pure.
  virtual void before_guard(const ptx::Instruction& /*instruction*/, const Row& /*row*/) {}
  virtual void after_inputs(const Operands& /*in*/, const Row& /*row*/) {}
  virtual void after_results(const Operands& /*in*/, const Match& /*match*/, const Results& /*results*/) {}
  // The registers now hold its results. It does not follow a terminator.
  virtual void after_instruction(const ptx::Instruction& /*instruction*/) {}
  // Only if the function can return by running off the end of its body.
  virtual void before_end() {}
};

// Where one instrumenter's shadow of a call parameter lies, after the value in the parameter's cell.
struct ParameterShadow {
  unsigned scale_before = 0;  // The sum over the instrumenters that come earlier.

  std::size_t offset(std::size_t parameter_bytes) const { return (1 + scale_before) * round_up(parameter_bytes, 8); }
};

// One object may serve many kernels, on several threads at once. Generated code may be reloaded from the disk cache, so
// it must hold no address but those of natives in the simulator's library.
class Instrumenter {
 public:
  using HooksFactory = std::function<std::unique_ptr<FunctionHooks>(Routine& routine)>;

  virtual ~Instrumenter() = default;

  // Part of the code cache's key. It must differ wherever the added code does.
  virtual std::string name() const = 0;
  // Whether the code grows severalfold, so that optimising it pays off later.
  virtual bool inflates_code() const { return false; }
  // Whether a strand must have all 32 lanes, wherever the warp schedule can run and no other is forced.
  virtual bool needs_whole_warps() const { return false; }
  // The bytes of shadow that it needs for each byte of a call parameter.
  virtual unsigned parameter_shadow_scale() const { return 0; }

  // The result holds what the kernel's functions share. It is called for each of them, and outlives their hooks.
  virtual HooksFactory begin_kernel(const Program& program, ParameterShadow shadow) const = 0;
};

using Instrumenters = std::vector<std::shared_ptr<const Instrumenter>>;

}  // namespace twinwarp::sim::lift
