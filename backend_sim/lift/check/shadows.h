// Beside each register of a checked function: which of its bits were never set, their origin, and its anchor. A
// register that can hold no such thing has none, so most index arithmetic costs nothing more.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "backend_sim/lift/registers.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim {

class Routine;

class Shadows {
 public:
  using Operands = std::span<const ptx::Operand>;

  explicit Shadows(Routine& routine);

  // As read_operand would give the value.
  Value unset_bits(const ptx::Operand& operand, Scalar type);
  // Of all the registers in the operands, but for those in addresses. A computed one wins.
  Value origin(Operands operands);
  Value anchor(const ptx::Operand& operand);
  Value anchor_of(std::uint32_t variable_number, bool is_in_frame);

  bool may_be_unset(const ptx::Operand& operand) const { return has_any(operand, may_be_unset_); }
  bool may_be_anchored(const ptx::Operand& operand) const { return has_any(operand, may_be_anchored_); }
  bool is_ever_stored(const ptx::Operand& operand) const { return has_any(operand, is_stored_); }
  bool is_ever_read(const ptx::Operand& operand) const { return has_any(operand, is_read_); }

  // As write_operand would take the value. The origin is dropped where all bits are set.
  void write(const ptx::Operand& operand, Value unset_bits, Value origin);
  // No bit of any register in the operand is set, unless the origin is 0.
  void write_whole(const ptx::Operand& operand, Value origin);
  void write_anchor(const ptx::Operand& operand, Value anchor);

 private:
  enum Part { kUnsetBits, kOrigin, kAnchor, kParts };
  using Visit = std::function<void(std::uint32_t variable, unsigned element)>;
  using Marks = std::vector<bool>;  // By variable.

  Marks spread_from(const std::function<bool(const ptx::Instruction&)>& is_source) const;
  void for_each_register(const ptx::Operand& operand, const Visit& visit) const;
  bool has_any(const ptx::Operand& operand, const Marks& marks) const;
  Registers::Id id_of(std::uint32_t variable, unsigned element, Part part);
  Scalar bits_of(std::uint32_t variable) const;

  Routine& routine_;
  Marks may_be_unset_, may_be_anchored_, is_read_, is_stored_;
  std::map<std::uint32_t, Registers::Id> first_;  // By variable.
};

// Whether its first operand may be a result. To take an input for one only loses what was known of it.
bool may_have_result(const ptx::Instruction& instruction);

// The greater, with no code where either is known to be 0.
Value either_origin(Value a, Value b);
Value as_computed(Value origin);

}  // namespace twinwarp::sim
