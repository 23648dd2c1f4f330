#include "backend_sim/lift/instructions/nan_order.h"

#include <algorithm>
#include <span>

#include "backend_sim/lift/routine.h"
#include "backend_sim/tuning/tuning.h"

namespace twinwarp::sim::lift::instructions {
namespace {

using Kind = ptx::Operand::Kind;

bool is_same_register(const ptx::Operand& a, const ptx::Operand& b) {
  return a.kind == Kind::kSymbol && b.kind == Kind::kSymbol && a.symbol.kind == b.symbol.kind &&
         a.symbol.index == b.symbol.index;
}

// ptxas folds these into the instructions that use them.
bool is_folded_by_ptxas(std::string_view opcode) { return opcode == "mov" || opcode == "neg" || opcode == "abs"; }

struct Rank {
  bool is_constant = false;
  bool is_merged = false;  // The register has several definitions, as after an if-else.
  std::ptrdiff_t position = -1;
  std::size_t element = 0;  // The index in a vector result.

  friend auto operator<=>(const Rank&, const Rank&) = default;
};

Rank rank_of_register(const std::vector<ptx::Instruction>& body, std::ptrdiff_t use, const ptx::Operand& input) {
  Rank rank;
  if (input.kind != Kind::kSymbol) return rank;
  for (std::ptrdiff_t i = use - 1; i >= 0 && use - i <= tuning::kMaxNanOrderSearch; --i) {
    const std::span operands(body[i].operands);
    if (operands.empty()) continue;
    const auto results = operands[0].kind == Kind::kVector ? std::span(operands[0].items) : operands.first(1);
    const auto found = std::ranges::find_if(results, [&](const auto& each) { return is_same_register(each, input); });
    if (found == results.end()) continue;
    if (rank.position >= 0) return {false, true, rank.position, rank.element};
    rank = {false, false, i, static_cast<std::size_t>(found - results.begin())};
  }
  return rank;
}

Rank rank_of_source(const Operands& in, std::size_t operand) {
  const std::vector<ptx::Instruction>& body = in.routine.source().body;
  const std::ptrdiff_t use = &in.instruction - body.data();
  if (ptx::is_constant_operand(in.routine.flow(), use, in.instruction.operands[operand])) return {.is_constant = true};
  Rank rank = rank_of_register(body, use, in.instruction.operands[operand]);
  while (!rank.is_merged && rank.position >= 0 && use - rank.position < tuning::kMaxNanOrderSearch) {
    const ptx::Instruction& writer = body[rank.position];
    if (!is_folded_by_ptxas(writer.opcode) || writer.operands[1].kind == Kind::kVector) break;
    rank = rank_of_register(body, rank.position, writer.operands[1]);
  }
  return rank;
}

// The hardware prefers the NaN of its second operand. ptxas puts a constant there, or a merged value, or else the
// operand that was computed later.
bool first_is_newer(const Operands& in) { return rank_of_source(in, 1) > rank_of_source(in, 2); }

}  // namespace

void select_nan_operand(const Operands& in, Value& a, Value& b) {
  if (a.type() != kF64 || in.instruction.opcode == "rcp") return;
  if (in.instruction.opcode == "div" || first_is_newer(in)) {
    b = select(is_nan(a), 0, b);
  } else {
    a = select(is_nan(b), 0, a);
  }
}

// The preferred factor's NaN takes precedence, and then the addend's.
void select_nan_operand(const Operands& in, Value& a, Value& b, Value& addend) {
  if (a.type() != kF64) return;
  const bool is_contracted = in.instruction.operands.size() < 4;
  if (!is_contracted && first_is_newer(in)) std::swap(a, b);
  a = select(compare(kUnordered, b, addend), 0, a);
  addend = select(is_nan(b), 0, addend);
}

}  // namespace twinwarp::sim::lift::instructions
