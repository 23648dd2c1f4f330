// The shadow of each register in a checked function: its undefined bits, their origin, and its anchor. A register that
// can never hold any of these has no shadow, so most index arithmetic costs nothing extra.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "backend_sim/check/instrument/rule_table.h"
#include "backend_sim/check/instrument/variables.h"
#include "ptx/syntax/module.h"

namespace twinwarp::sim::check::instrument {

// That of up to four bytes.
struct WordShadow {
  Value bits, origin;
};

class Shadows {
 public:
  using Operands = std::span<const ptx::Operand>;

  Shadows(Routine& routine, const Variables& variables, const RuleTable& rules);

  const Variables& variables() const { return variables_; }
  void set_line(unsigned line) { line_ = line; }
  Value site() { return routine_.builder().context_field(kU32, offsetof(BlockContext, first_site)) + line_; }

  // The counterpart of read_operand.
  Value undefined_bits(const ptx::Operand& operand, Scalar type);
  // The combined origin of the operands' registers, except those in addresses. A computed origin takes precedence.
  Value origin(Operands operands);
  // These two ignore that a wgmma may still be writing the operand.
  Value settled_bits(const ptx::Operand& operand, Scalar type);
  Value settled_origin(const ptx::Operand& operand);
  Value anchor(const ptx::Operand& operand);
  Value anchor_of(std::uint32_t variable_number, bool is_in_frame);

  bool may_be_undefined(const ptx::Operand& operand) const { return has_any(operand, may_be_undefined_); }
  bool may_be_anchored(const ptx::Operand& operand) const { return has_any(operand, may_be_anchored_); }
  bool is_ever_stored(const ptx::Operand& operand) const { return has_any(operand, is_stored_); }
  bool is_ever_read(const ptx::Operand& operand) const { return has_any(operand, is_read_); }

  // The counterpart of write_operand. The origin is dropped if all bits are defined.
  void write(const ptx::Operand& operand, Value undefined_bits, Value origin);
  // Makes every bit of the operand's registers undefined, or defined if the origin is 0.
  void write_whole(const ptx::Operand& operand, Value origin);
  void write_anchor(const ptx::Operand& operand, Value anchor);

  // A register's *ticket* is the number of the warp's wgmma operations that must be complete before it is read.
  Value ticket(const ptx::Operand& operand);
  void write_ticket(const ptx::Operand& operand, Value ticket);
  void set_completed_products(Value count) { routine_.registers().write(completed_products_, count); }

 private:
  enum Part { kUndefinedBits, kOrigin, kAnchor, kTicket, kParts };
  using Visit = std::function<void(std::uint32_t variable, unsigned element)>;
  using RegisterSet = std::vector<bool>;  // By variable.

  using Test = std::function<bool(const ptx::Instruction&)>;

  // The results of the sources, and of whatever reads those or `members` and passes them on.
  RegisterSet spread_from(RegisterSet members, const Test& is_source, const Test& passes = nullptr) const;
  // The registers that some path reads before it writes them, each with the line of its first read.
  std::map<std::uint32_t, unsigned> find_unwritten() const;
  // Empty if the operand is never a wgmma's result.
  std::optional<Value> is_in_flight(const ptx::Operand& operand);
  void for_each_register(const ptx::Operand& operand, const Visit& visit) const;
  bool has_any(const ptx::Operand& operand, const RegisterSet& members) const;
  Registers::Id id_of(std::uint32_t variable, unsigned element, Part part);
  Scalar bits_of(std::uint32_t variable) const;

  Routine& routine_;
  const Variables& variables_;
  RegisterSet may_be_undefined_, may_be_anchored_, may_be_in_flight_, is_read_, is_stored_;
  Registers::Id completed_products_;
  unsigned line_ = 0;
  std::map<std::uint32_t, Registers::Id> first_;  // By variable.
};

// Whether the first operand may be a result. Mistaking an input for a result only loses that input's shadow.
bool may_have_result(const ptx::Instruction& instruction);

// The maximum of two origins. It emits no code if either is a constant 0.
Value either_origin(Value a, Value b);
Value as_computed(Value origin);

}  // namespace twinwarp::sim::check::instrument
