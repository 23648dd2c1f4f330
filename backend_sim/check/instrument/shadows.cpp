#include "backend_sim/check/instrument/shadows.h"

#include <algorithm>

#include "backend_sim/abi/check_calls.h"
#include "backend_sim/lift/operands.h"
#include "backend_sim/lift/routine.h"

namespace twinwarp::sim::check::instrument {
namespace {

using Kind = ptx::Operand::Kind;

}  // namespace

bool may_have_result(const ptx::Instruction& instruction) {
  return !instruction.operands.empty() && instruction.operands[0].kind != Kind::kAddress &&
         !instruction.operands[0].indexed;
}

Value either_origin(Value a, Value b) { return a.known() == 0 ? b : b.known() == 0 ? a : max(a, b); }

Value as_computed(Value origin) { return origin.known() == 0 ? origin : select(origin != 0, origin | kComputed, 0); }

Shadows::Shadows(Routine& routine, const Variables& variables, const RuleTable& rules)
    : routine_(routine),
      variables_(variables),
      is_read_(routine.source().variables.size()),
      is_stored_(is_read_),
      completed_products_(routine.registers().add(1)) {
  for (const ptx::Instruction& instruction : routine.source().body) {
    for (const ptx::Operand& input : std::span(instruction.operands).subspan(may_have_result(instruction) ? 1 : 0)) {
      for_each_register(input, [&](std::uint32_t variable, unsigned) {
        is_read_[variable] = true;
        if (rules.of(instruction) == ShadowRule::kStore) is_stored_[variable] = true;
      });
    }
  }
  const RegisterSet none(is_read_.size());
  RegisterSet starts_undefined = none;
  const std::map<std::uint32_t, unsigned> unwritten = find_unwritten();
  for (const auto& [variable, line] : unwritten) starts_undefined[variable] = true;
  may_be_undefined_ = spread_from(starts_undefined, [&](const ptx::Instruction& instruction) {
    const ShadowRule rule = rules.of(instruction);
    if (rule == ShadowRule::kMatrixAccess || rule == ShadowRule::kAsyncProduct) return true;
    if (rule != ShadowRule::kLoad || instruction.operands.size() < 2) {
      return rule == ShadowRule::kUniformLoad || rule == ShadowRule::kAtomic || rule == ShadowRule::kShuffle;
    }
    const ptx::Operand& address = instruction.operands[1];
    const bool is_own = !address.items.empty() && address.items[0].symbol.kind == ptx::Symbol::Kind::kLocal;
    const auto& parameters = routine.source().parameters;
    return !routine.source().is_kernel || !is_own || std::ranges::count(parameters, address.items[0].symbol.index) == 0;
  });
  may_be_anchored_ = spread_from(none, [&](const ptx::Instruction& instruction) {
    if (rules.of(instruction) == ShadowRule::kLoad) {
      return has_modifier(instruction, "u64") || has_modifier(instruction, "b64") || has_modifier(instruction, "param");
    }
    return std::ranges::any_of(instruction.operands, [&](const ptx::Operand& operand) {
      const ptx::Variable* variable = routine.variable_of(operand);
      return variable && variable->space != ptx::Space::kReg;
    });
  });
  // Elsewhere, the compiler itself passes an accumulator through memory, and the assembler waits for it.
  const bool keeps_tickets = routine.source().is_kernel && routine.source().optimization != ptx::kUnoptimized;
  may_be_in_flight_ = spread_from(
      none,
      [&](const ptx::Instruction& instruction) {
        return keeps_tickets && rules.of(instruction) == ShadowRule::kAsyncProduct;
      },
      [&](const ptx::Instruction& instruction) { return rules.of(instruction) == ShadowRule::kMove; });

  for (const auto& [variable, line] : unwritten) {
    set_line(line);
    write_whole({.kind = Kind::kSymbol, .symbol = {ptx::Symbol::Kind::kLocal, variable}}, site());
  }
  routine.registers().commit();
}

std::map<std::uint32_t, unsigned> Shadows::find_unwritten() const {
  const ptx::Function& function = routine_.source();
  const ptx::DataFlow& flow = routine_.flow();
  RegisterSet is_seen(function.variables.size());
  for (const std::uint32_t parameter : function.parameters) is_seen[parameter] = true;
  std::map<std::uint32_t, unsigned> unwritten;
  for (std::uint32_t index = 0; index < function.body.size(); ++index) {
    for (const ptx::DataFlow::Read& read : flow.reads(index)) {
      if (is_seen[read.variable]) continue;
      is_seen[read.variable] = true;
      if (std::ranges::count(flow.blocks_live_in(read.variable), 0) != 0)
        unwritten[read.variable] = function.body[index].position.line;
    }
  }
  return unwritten;
}

Shadows::RegisterSet Shadows::spread_from(RegisterSet members, const Test& is_source, const Test& passes) const {
  const ptx::Function& function = routine_.source();
  std::vector<std::vector<const ptx::Instruction*>> readers(members.size());
  std::vector<const ptx::Instruction*> pending;
  for (const ptx::Instruction& instruction : function.body) {
    if (!may_have_result(instruction)) continue;
    if (is_source(instruction)) pending.push_back(&instruction);
    if (passes && !passes(instruction)) continue;
    for (const ptx::Operand& input : std::span(instruction.operands).subspan(1)) {
      for_each_register(input, [&](std::uint32_t variable, unsigned) {
        (members[variable] ? pending : readers[variable]).push_back(&instruction);
      });
    }
  }
  while (!pending.empty()) {
    const ptx::Operand& result = pending.back()->operands[0];
    pending.pop_back();
    for_each_register(result, [&](std::uint32_t variable, unsigned) {
      if (!members[variable]) pending.insert(pending.end(), readers[variable].begin(), readers[variable].end());
      members[variable] = true;
    });
  }
  return members;
}

void Shadows::for_each_register(const ptx::Operand& operand, const Visit& visit) const {
  if (operand.kind == Kind::kAddress) return;
  for (const ptx::Operand& item : operand.items) for_each_register(item, visit);
  const ptx::Variable* variable = routine_.variable_of(operand);
  if (!variable || variable->space != ptx::Space::kReg || operand.symbol.kind != ptx::Symbol::Kind::kLocal) return;
  const std::size_t letter = operand.selector.size() == 1 ? std::string_view("xyzwrgba").find(operand.selector) % 4 : 0;
  for (unsigned element = 0; element < variable->vector; ++element) {
    if (operand.selector.empty() || element == letter) visit(operand.symbol.index, element);
  }
}

bool Shadows::has_any(const ptx::Operand& operand, const RegisterSet& members) const {
  bool found = false;
  for_each_register(operand, [&](std::uint32_t variable, unsigned) { found |= members[variable]; });
  return found;
}

Registers::Id Shadows::id_of(std::uint32_t variable, unsigned element, Part part) {
  const auto [entry, is_new] = first_.try_emplace(variable);
  if (is_new) entry->second = routine_.registers().add(kParts * routine_.source().variables[variable].vector);
  return entry->second + kParts * element + part;
}

Scalar Shadows::bits_of(std::uint32_t variable) const {
  return unsigned_of(scalar_of(routine_.source().variables[variable]).bits);
}

Value Shadows::ticket(const ptx::Operand& operand) {
  Value ticket = routine_.builder().u32(0);
  for_each_register(operand, [&](std::uint32_t variable, unsigned element) {
    if (may_be_in_flight_[variable])
      ticket = either_origin(ticket, routine_.registers().read(id_of(variable, element, kTicket), kU32));
  });
  return ticket;
}

void Shadows::write_ticket(const ptx::Operand& operand, Value ticket) {
  for_each_register(operand, [&](std::uint32_t variable, unsigned element) {
    if (may_be_in_flight_[variable]) routine_.registers().write(id_of(variable, element, kTicket), ticket);
  });
}

std::optional<Value> Shadows::is_in_flight(const ptx::Operand& operand) {
  const Value needed = ticket(operand);
  if (needed.known() == 0) return std::nullopt;
  return needed > routine_.registers().read(completed_products_, kU32);
}

Value Shadows::undefined_bits(const ptx::Operand& operand, Scalar type) {
  const Value bits = settled_bits(operand, type);
  const std::optional<Value> is_early = is_in_flight(operand);
  return is_early ? select(*is_early, ~bits.like(0), bits) : bits;
}

Value Shadows::origin(Operands operands) {
  Value origin = routine_.builder().u32(0);
  for (const ptx::Operand& operand : operands) {
    origin = either_origin(origin, settled_origin(operand));
    if (const std::optional<Value> is_early = is_in_flight(operand))
      origin = select(*is_early, site() | (kFromProduct | kComputed), origin);
  }
  return origin;
}

Value Shadows::settled_bits(const ptx::Operand& operand, Scalar type) {
  type = unsigned_of(type.bits);
  if (const auto parts = elements_of(routine_, operand); !parts.empty()) {
    Values bits;
    for (const ptx::Operand& part : parts) bits.push_back(settled_bits(part, unsigned_of(type.bits / parts.size())));
    return bits.size() == 1 ? bits[0] : join(bits);
  }
  Value bits = routine_.builder().constant(type, 0);
  for_each_register(operand, [&](std::uint32_t variable, unsigned element) {
    if (may_be_undefined_[variable])
      bits = routine_.registers().read(id_of(variable, element, kUndefinedBits), bits_of(variable)).to(type);
  });
  return bits;
}

Value Shadows::settled_origin(const ptx::Operand& operand) {
  Value origin = routine_.builder().u32(0);
  for_each_register(operand, [&](std::uint32_t variable, unsigned element) {
    if (may_be_undefined_[variable])
      origin = either_origin(origin, routine_.registers().read(id_of(variable, element, kOrigin), kU32));
  });
  return origin;
}

Value Shadows::anchor_of(std::uint32_t variable_number, bool is_in_frame) {
  const Value anchor =
      routine_.builder().u64(kOnePointer | kVariableAnchor | std::uint64_t{variable_number} << kVariableShift);
  return is_in_frame ? anchor + routine_.frame_start() : anchor;
}

Value Shadows::anchor(const ptx::Operand& operand) {
  const ptx::Variable* named = routine_.variable_of(operand);
  if (const auto number = named ? variables_.number_of(*named) : std::nullopt) {
    return anchor_of(*number, variables_.all()[*number].storage == Variable::Storage::kFrame);
  }
  Value anchor = routine_.builder().u64(0);
  for_each_register(operand, [&](std::uint32_t variable, unsigned element) {
    if (may_be_anchored_[variable]) anchor = routine_.registers().read(id_of(variable, element, kAnchor), kU64);
  });
  return anchor;
}

void Shadows::write(const ptx::Operand& operand, Value undefined_bits, Value origin) {
  if (const auto parts = elements_of(routine_, operand); parts.size() > 1) {
    const Values bits = split(undefined_bits.bits(), parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) write(parts[i], bits[i], origin);
    return;
  }
  if (undefined_bits.type().is_float()) undefined_bits = undefined_bits.bits();
  for_each_register(operand, [&](std::uint32_t variable, unsigned element) {
    if (!may_be_undefined_[variable]) return;
    routine_.registers().write(id_of(variable, element, kUndefinedBits), undefined_bits.to(bits_of(variable)));
    routine_.registers().write(id_of(variable, element, kOrigin), select(undefined_bits != 0, origin, 0));
  });
}

void Shadows::write_whole(const ptx::Operand& operand, Value origin) {
  for_each_register(operand, [&](std::uint32_t variable, unsigned element) {
    if (!may_be_undefined_[variable]) return;
    const Value none = routine_.builder().constant(bits_of(variable), 0);
    routine_.registers().write(id_of(variable, element, kUndefinedBits), select(origin != 0, ~none, none));
    routine_.registers().write(id_of(variable, element, kOrigin), origin);
  });
}

void Shadows::write_anchor(const ptx::Operand& operand, Value anchor) {
  for_each_register(operand, [&](std::uint32_t variable, unsigned element) {
    if (may_be_anchored_[variable]) routine_.registers().write(id_of(variable, element, kAnchor), anchor);
  });
}

}  // namespace twinwarp::sim::check::instrument
