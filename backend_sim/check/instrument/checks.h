// Adds the calls of abi/check_calls.h to one function, as it is lifted.
#pragma once

#include <set>

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/check/instrument/idioms.h"
#include "backend_sim/check/instrument/shadows.h"
#include "backend_sim/lift/instrumenter.h"

namespace twinwarp::sim::check::instrument {

class Checks final : public FunctionHooks {
 public:
  // Each four bytes of a call parameter have a 64-bit shadow and a 64-bit anchor.
  static constexpr unsigned kParameterShadowScale = 4;

  Checks(Routine& routine, const Variables& variables, const Idioms& idioms, ParameterShadow parameter_shadow);

  void before_guard(const ptx::Instruction& instruction, const Row& row) override;
  void after_inputs(const Operands& in, const Row& row) override;
  void after_results(const Operands& in, const Match& match, const Results& results) override;

  void before_access(Access access, Value address, Scalar element, unsigned count, const Values& stored) override;
  void after_access() override;
  void before_atomic(Space space, Value address, unsigned bytes) override;
  void after_atomics() override;
  void after_fence(Scope scope) override;
  void before_collective(NativeKind kind, Value members, const Values& shuffled) override;

 private:
  struct Piece {
    AccessForm form;
    Value address, shadow, value;
  };

  Value call(std::string_view name, auto native, auto... arguments);
  void use(Value origin, Use use);
  void sync_warp();
  Values shadows_of(const ptx::Operand& operand, const Operands& in);
  void add_pieces(AccessForm form, Value address, unsigned element_bytes, unsigned count, const Values& values);
  void check_pieces(bool are_updates);
  void check_bounds_of_pieces();
  void finish_load(const Operands& in, const Results& results);
  std::size_t slot_in_cell(const Operands& in, unsigned piece, unsigned& shift) const;
  void store_in_cell(const Operands& in);

  Routine& routine_;
  Builder& builder_;
  ParameterShadow parameter_shadow_;
  Shadows shadows_;
  std::set<const ptx::Instruction*> speculative_loads_;
  std::map<const ptx::Instruction*, const ptx::Operand*> widened_;

  // State for the current instruction.
  const ptx::Instruction* instruction_ = nullptr;
  unsigned line_ = 0;
  AccessForm form_;
  bool is_proxy_fence_ = false;
  Value anchor_, caller_;
  Value byte_in_word_;                              // Set for a widened access.
  Values stored_shadows_, stored_values_, loaded_;  // One for each piece.
  std::vector<Piece> pieces_;
};

}  // namespace twinwarp::sim::check::instrument
