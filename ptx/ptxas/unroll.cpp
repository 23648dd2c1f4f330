// ptxas unrolls a short counted loop: it runs four iterations at a time while that many are left, then two, then one.
// Within such a group, a product can fuse into the next iteration's sum, and need not be kept for the loop's exit.
#include <set>

#include "ptx/analysis/data_flow.h"
#include "ptx/ptxas/arithmetic.h"
#include "ptx/ptxas/rewriting.h"

namespace twinwarp::ptx {
namespace {

using Kind = Operand::Kind;

// The longest loops that ptxas unrolls, in SASS instructions. It allows more where loads could then overlap.
constexpr unsigned kMaxCost = 21, kMaxCostWithSharedLoad = 26, kMaxCostWithGlobalLoad = 49;

// A loop from `head` to `latch`, its predicated back edge. It continues while `test` holds for the counter after its
// `step`.
struct Loop {
  std::uint32_t head, latch, step = 0, test = 0;
};

std::optional<std::uint32_t> target_of(const Function& function, const Instruction& instruction) {
  if (instruction.opcode != "bra" || instruction.operands.size() != 1) return std::nullopt;
  const Operand& label = instruction.operands[0];
  if (label.kind != Kind::kSymbol || label.symbol.kind != Symbol::Kind::kLabel) return std::nullopt;
  return function.labels[label.symbol.index].instruction;
}

unsigned cost_of(const Instruction& instruction) {
  constexpr unsigned kScaledFunction = 6;
  if (instruction.opcode == "ld" && (instruction.has("param") || instruction.has("const"))) return 1;
  if (instruction.has("approx") && !instruction.has("ftz")) return kScaledFunction;
  return 1 + std::ranges::count_if(instruction.operands, [](const Operand& operand) {
           return operand.kind == Kind::kAddress && operand.integer != 0;
         });
}

class Unroller {
 public:
  explicit Unroller(Function& function) : function_(function), body_(function.body), flow_(function) {}

  void unroll_all(const std::vector<Loop>& candidates) {
    std::map<std::uint32_t, Insertion> insertions;
    for (Loop loop : candidates) {
      if (is_plain_and_short(loop) && keeps_a_product(loop) && find_counter(loop)) insertions[loop.head] = unroll(loop);
    }
    if (!insertions.empty()) insert_code(function_, std::move(insertions));
  }

 private:
  static bool holds(const Loop& loop, std::uint32_t index) { return index >= loop.head && index <= loop.latch; }

  // The loop has one entry and one exit, and only arithmetic and plain accesses.
  bool is_plain_and_short(const Loop& loop) const {
    unsigned cost = 0, max_cost = kMaxCost;
    for (std::uint32_t index = loop.head; index <= loop.latch; ++index) {
      const Instruction& instruction = body_[index];
      const bool is_access = (instruction.opcode == "ld" || instruction.opcode == "st") &&
                             !instruction.has("volatile") && !instruction.has("relaxed") &&
                             !instruction.has("acquire") && !instruction.has("release");
      const auto target = target_of(function_, instruction);
      const bool stays = target && (index == loop.latch || (*target > index && *target <= loop.latch));
      if (!stays && !is_access && (!is_pure(instruction) || expands_to_branches(instruction))) return false;
      for (const std::uint32_t before : flow_.blocks()[flow_.block_of(index)].predecessors) {
        if (flow_.block_of(index) != flow_.block_of(loop.head) && !holds(loop, flow_.blocks()[before].begin))
          return false;
      }
      cost += cost_of(instruction);
      if (instruction.opcode == "ld" && !instruction.has("param") && !instruction.has("const"))
        max_cost = std::max(max_cost, instruction.has("shared") ? kMaxCostWithSharedLoad : kMaxCostWithGlobalLoad);
    }
    return cost <= max_cost;
  }

  // Only then can unrolling change which operations are contracted.
  bool keeps_a_product(const Loop& loop) const {
    std::set<std::uint32_t> products;
    bool has_sum = false, is_kept = false;
    for (std::uint32_t index = loop.head; index <= loop.latch; ++index) {
      const Instruction& instruction = body_[index];
      has_sum |= is_unrounded_sum(instruction);
      const bool copies_product = (instruction.opcode == "mov" || instruction.opcode == "neg") &&
                                  products.contains(flow_.definition(index, instruction.operands.back()).value_or(~0U));
      if (!copies_product && !is_unrounded_product(instruction)) continue;
      products.insert(index);
      is_kept |= flow_.is_merged(index) ||
                 !std::ranges::all_of(flow_.uses(index), [&](std::uint32_t user) { return holds(loop, user); });
    }
    return has_sum && is_kept;
  }

  unsigned count_writes(const Loop& loop, const Operand& operand) const {
    unsigned count = 0;
    for (std::uint32_t index = loop.head; index <= loop.latch && function_.is_scalar_register(operand); ++index)
      count += std::ranges::count(flow_.writes(index), operand.symbol.index);
    return count;
  }

  bool find_counter(Loop& loop) const {
    const auto test = flow_.definition(loop.latch, *body_[loop.latch].guard);
    if (!test || !holds(loop, *test)) return false;
    const Instruction& comparison = body_[*test];
    if (comparison.opcode != "setp" || comparison.operands.size() != 3 || is_float_type(type_of(comparison)) ||
        comparison.operands[0].kind != Kind::kSymbol) {
      return false;
    }
    const Operand &counter = comparison.operands[1], &bound = comparison.operands[2];
    const auto step = flow_.definition(*test, counter);
    const bool is_bounded = bound.kind == Kind::kInteger || function_.is_scalar_register(bound);
    if (!step || !holds(loop, *step) || count_writes(loop, counter) != 1 || !is_bounded ||
        count_writes(loop, bound) != 0)
      return false;
    const Instruction& addition = body_[*step];
    loop.step = *step;
    loop.test = *test;
    return addition.opcode == "add" && addition.operands.size() == 3 && addition.operands[1].kind == Kind::kSymbol &&
           addition.operands[1].symbol == counter.symbol && addition.operands[2].kind == Kind::kInteger;
  }

  Operand new_label(Insertion& into) {
    into.labels.push_back(function_.labels.size());
    function_.labels.push_back({.name = "$ptxas"});
    return symbol_operand(Symbol::Kind::kLabel, into.labels.back());
  }

  void place(const Operand& label, const Insertion& in) {
    function_.labels[label.symbol.index].instruction = in.code.size();
  }

  // All but the latch.
  void copy_iteration(const Loop& loop, Insertion& into) {
    const std::uint32_t start = into.code.size();
    for (std::uint32_t index = loop.head; index < loop.latch; ++index) {
      Instruction& copy = into.code.emplace_back(body_[index]);
      if (const auto target = target_of(function_, copy)) {
        copy.operands[0] = new_label(into);
        function_.labels.back().instruction = start + (*target - loop.head);
      }
    }
  }

  // The groups go before the loop's own body, which is left to run a last, single iteration.
  Insertion unroll(const Loop& loop) {
    Insertion added;
    const Instruction& latch = body_[loop.latch];
    const Operand two = new_label(added), one = new_label(added);
    function_.labels.push_back({.name = "$ptxas", .instruction = loop.latch + 1});
    const Operand exit = symbol_operand(Symbol::Kind::kLabel, function_.labels.size() - 1);

    Instruction step = as_added(body_[loop.step]), test = as_added(body_[loop.test]), leave = as_added(latch);
    const Operand ahead = new_register(function_, function_.variables[step.operands[0].symbol.index].type);
    step.operands[0] = test.operands[1] = ahead;
    leave.guard = test.operands[0] = new_register(function_, Type::kPred);
    leave.guard->negated = !latch.guard->negated;
    leave.modifiers.clear();
    for (const Operand& fewer : {one, two, two}) {
      leave.operands[0] = fewer;
      added.code.insert(added.code.end(), {step, test, leave});
      step.operands[1] = ahead;
    }
    for (const unsigned iterations : {4, 2}) {
      for (unsigned i = 0; i < iterations; ++i) copy_iteration(loop, added);
      added.code.insert(added.code.end(), {latch, instruction_at(latch, "bra", {}, {exit})});
      place(iterations == 4 ? two : one, added);
    }
    return added;
  }

  Function& function_;
  const std::vector<Instruction>& body_;
  const DataFlow flow_;
};

}  // namespace

void unroll_loops(Function& function) {
  std::set<std::uint32_t> kept_rolled;
  for (const Label& label : function.labels) {
    if (label.forbids_unrolling) kept_rolled.insert(label.instruction);
  }
  std::vector<Loop> candidates;
  for (std::uint32_t index = 0; index < function.body.size(); ++index) {
    const auto head = target_of(function, function.body[index]);
    if (!head || *head > index || index - *head >= kMaxCostWithGlobalLoad || !function.body[index].guard) continue;
    const std::span code(&function.body[*head], index - *head);
    if (!kept_rolled.contains(*head) && std::ranges::any_of(code, is_unrounded_product))
      candidates.push_back({*head, index});
  }
  if (!candidates.empty()) Unroller(function).unroll_all(candidates);
}

}  // namespace twinwarp::ptx
