// Adds the checks of one function's loads, stores and atomics, and passes shadows through them.
#pragma once

#include <deque>

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/check/instrument/idioms.h"
#include "backend_sim/check/instrument/shadows.h"
#include "backend_sim/lift/instrumenter.h"

namespace twinwarp::sim::check::instrument {

class AccessChecks {
 public:
  AccessChecks(Routine& routine, Shadows& shadows, const Idioms& idioms, ParameterShadow parameter_shadow);

  // These follow FunctionHooks. `anchor` is that of the instruction's address.
  void before_guard(const ptx::Instruction& instruction);
  void after_inputs(const Operands& in, ShadowRule rule, Value anchor);
  void before_access(Access access, Value address, Scalar element, unsigned count, const Values& stored);
  void before_atomic(Space space, Value address, unsigned bytes);
  void after_access();
  void after_results(const Operands& in, const Results& results);

 private:
  struct Call {
    AccessForm form;
    Values operands;
  };
  // A spare load's address and anchor, and whether it ran, wait in three registers.
  struct Spare {
    Registers::Id first;
    AccessForm form;
  };

  AccessForm form_of(const Operands& in) const;
  void add_stored(const ptx::Operand& operand, Scalar type);
  void begin_matrix_access(const Operands& in);
  void finish_matrix_load(const Operands& in);
  void begin(AccessForm form, Value address, unsigned element_bytes, unsigned count, const Values& values);
  void check(const Call& call);
  void check_spare_loads(const ptx::Instruction& store);
  void finish_load(const Operands& in, const Results& results);
  std::size_t slot_in_cell(const Operands& in, unsigned piece, unsigned& shift) const;
  void store_in_cell(const Operands& in);

  Routine& routine_;
  Builder& builder_;
  Shadows& shadows_;
  const Idioms& idioms_;
  ParameterShadow parameter_shadow_;
  std::set<const ptx::Instruction*> polls_;
  std::map<const ptx::Instruction*, const ptx::Operand*> widened_;
  std::multimap<const ptx::Instruction*, const ptx::Instruction*> spare_loads_;  // By store.
  std::map<const ptx::Instruction*, Spare> spares_;

  struct Current {
    const ptx::Instruction* instruction = nullptr;
    ShadowRule rule = ShadowRule::kOpaque;
    AccessForm form;
    Value anchor;
    Value byte_in_word;             // Set for a widened access.
    Value row_cell;                 // Set for ldmatrix, whose row is loaded under a condition.
    std::deque<WordShadow> stored;  // One for each piece, as are the next two.
    Values stored_values;
    std::vector<WordShadow> loaded;
    unsigned piece_bytes = 0, stored_bits = 0;  // A matrix is stored in pieces that may be parts of `stored`'s words.
    std::optional<Call> opened;
  } current_;
};

}  // namespace twinwarp::sim::check::instrument
