// Adds the calls of abi/check_calls.h to one function, as it is lifted.
#pragma once

#include <set>

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/lift/check/shadows.h"
#include "backend_sim/lift/form.h"

namespace twinwarp::sim {

class Checks final : public MemoryObserver {
 public:
  explicit Checks(Routine& routine);
  Checks(const Checks&) = delete;
  Checks& operator=(const Checks&) = delete;
  ~Checks();

  // For each instruction: before its guard is tested, once its inputs are read, and once its results are written.
  void at_guard(const ptx::Instruction& instruction, const Row& row);
  void before(const Operands& in, const Row& row);
  void after(const Operands& in, const Match& match, const Results& results);

  void shuffle(const Operands& in, Value source_lane);

  // A call's parameter has its shadows behind it, in the same cell.
  static std::size_t cell_bytes(std::size_t parameter_bytes);

  void before_access(Access access, Value address, Scalar element, unsigned count, const Values& stored) override;
  void after_access() override;
  void before_atomic(Space space, Value address, unsigned bytes) override;
  void after_atomics() override;
  void at_fence(Reach reach) override;

 private:
  struct Piece {
    AccessForm form;
    Value address, shadow, value;
  };

  Value call(std::string_view name, auto native, auto... arguments);
  void use(Value origin, Use use);
  void meet_warp();
  Values shadows_of(const ptx::Operand& operand, const Operands& in);
  void add_pieces(AccessForm form, Value address, unsigned element_bytes, unsigned count, const Values& values);
  void check_pieces(bool are_updates);
  void check_their_bounds();
  void finish_load(const Operands& in, const Results& results);
  static std::size_t slot_in_cell(const Operands& in, unsigned piece, unsigned& shift);
  void store_in_cell(const Operands& in);

  Routine& routine_;
  Builder& builder_;
  Shadows shadows_;
  std::set<const ptx::Instruction*> guesses_;
  std::map<const ptx::Instruction*, const ptx::Operand*> widened_;

  // Of the instruction at hand.
  unsigned line_ = 0;
  AccessForm form_;
  bool is_proxy_fence_ = false;
  Value anchor_, caller_;
  Value byte_in_word_;                            // Of a widened access.
  Values given_shadows_, given_values_, loaded_;  // By piece.
  std::vector<Piece> pieces_;
};

}  // namespace twinwarp::sim
