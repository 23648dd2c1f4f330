// Adds the calls of abi/check_calls.h to one function, as it is lifted.
#pragma once

#include "backend_sim/check/instrument/access_checks.h"

namespace twinwarp::sim::check::instrument {

class Checks final : public FunctionHooks {
 public:
  // Each four bytes of a call parameter have a 64-bit shadow and a 64-bit anchor.
  static constexpr unsigned kParameterShadowScale = 4;

  Checks(Routine& routine, const Variables& variables, const Idioms& idioms, ParameterShadow parameter_shadow);

  void before_guard(const ptx::Instruction& instruction, const Row& row) override;
  void after_inputs(const Operands& in, const Row& row) override;
  void after_results(const Operands& in, const Match& match, const Results& results) override;

  void before_access(Access access, Value address, Scalar element, unsigned count, const Values& stored) override {
    accesses_.before_access(access, address, element, count, stored);
  }
  void after_access() override { accesses_.after_access(); }
  void before_atomic(Space space, Value address, unsigned bytes) override {
    accesses_.before_atomic(space, address, bytes);
  }
  void after_atomics() override { accesses_.after_access(); }
  void after_fence(Scope scope) override;
  void before_collective(NativeKind kind, Value members, const Values& shuffled) override;
  void after_collective(NativeKind kind, Value members) override;
  void before_matrix(NativeKind kind, const MatrixConstants& constants, const Values& operands) override;

 private:
  void note_site(SyncForm form = SyncForm());
  void use(Value origin, Use use);
  void sync_warp();
  Values order(OrderingEvent event, Value operand = {});
  void add_fences(const Operands& in);
  void add_ordering(const Operands& in);
  void write_result(const Operands& in, const Match& match);

  Routine& routine_;
  Builder& builder_;
  Shadows shadows_;
  AccessChecks accesses_;

  // For the current instruction.
  const Operands* in_ = nullptr;
  ShadowRule rule_ = ShadowRule::kOpaque;
  unsigned line_ = 0;
  Value caller_;
};

}  // namespace twinwarp::sim::check::instrument
