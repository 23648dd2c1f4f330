// A multiplication can be contracted if all its uses are additions without a rounding modifier, reached directly or
// through moves and negations. They must be in its basic block, unless a factor is a constant operand: contraction then
// keeps no extra register live.
//
// Multiplications with one use are contracted first, and then the others, addition by addition. If an addition has two,
// the one with fewer remaining uses wins, and otherwise the first. The loser is computed, so no later addition
// contracts it.
#include "ptx/ptxas/contraction.h"

#include <array>
#include <bit>
#include <deque>

#include "ptx/ptxas/arithmetic.h"

namespace twinwarp::ptx {
namespace {

using Kind = Operand::Kind;

constexpr int kMaxCopyChain = 64;  // Unreachable code may hold a cycle of moves.

// The instruction that defines an operand, through moves and negations.
struct Origin {
  const Operand* literal = nullptr;
  std::optional<std::uint32_t> instruction;
  bool is_negated = false, is_absolute = false;
};

Origin origin_of(const DataFlow& flow, std::uint32_t user, const Operand& start) {
  Origin origin;
  const Operand* operand = &start;
  for (int step = 0; step < kMaxCopyChain; ++step) {
    if (operand->kind == Kind::kInteger || operand->kind == Kind::kFloat32 || operand->kind == Kind::kFloat64) {
      origin.literal = operand;
      break;
    }
    origin.instruction = flow.definition(user, *operand);
    if (!origin.instruction) break;
    const Instruction& writer = flow.function().body[user = *origin.instruction];
    const bool copies = writer.opcode == "mov" || writer.opcode == "neg" || writer.opcode == "abs";
    if (!copies || writer.operands.size() != 2 || writer.operands[0].kind != Kind::kSymbol) break;
    origin.is_negated ^= writer.opcode == "neg" && !origin.is_absolute;
    origin.is_absolute |= writer.opcode == "abs";
    operand = &writer.operands[1];
  }
  return origin;
}

bool is_kernel_constant(const Function& function, const Instruction& load) {
  if (load.opcode != "ld" || load.operands.size() < 2 || load.operands[1].items.empty()) return false;
  const Operand& base = load.operands[1].items[0];
  if (base.kind != Kind::kSymbol) return false;
  if (base.symbol.kind == Symbol::Kind::kVariable) return load.has("const");
  return function.is_kernel && base.symbol.kind == Symbol::Kind::kLocal &&
         std::ranges::count(function.parameters, base.symbol.index) != 0;
}

class Contractor {
 public:
  explicit Contractor(const Function& function) : function_(function), body_(function.body), flow_(function) {
    find_regions();
    find_literals();
    for (std::uint32_t index = 0; index < body_.size(); ++index) {
      if (is_product(index)) follow(products_.emplace_back(Product{index}));
    }
  }

  Fusions contract() {
    for (auto& [index, inputs] : sums_) merge_equal_products(index, inputs);
    for (const bool single_uses_only : {true, false}) {
      for (const auto& [index, inputs] : sums_) {
        if (!fusions_.contains(index)) choose(index, inputs, single_uses_only);
      }
    }
    return std::move(fusions_);
  }

 private:
  struct Product {
    std::uint32_t instruction;
    unsigned uses = 0;
    bool is_needed = false;  // The rounded product is needed too.
  };
  struct Input {
    Product* product = nullptr;
    bool is_negated = false;
  };
  using Inputs = std::array<Input, 2>;

  // ptxas's basic blocks. It merges two where one always follows the other, and splits one at a predicated access.
  void find_regions() {
    const auto& blocks = flow_.blocks();
    regions_.resize(body_.size());
    const auto continues = [&](std::uint32_t block) {
      const auto& before = blocks[block].predecessors;
      if (block == 0 || before.size() != 1 || blocks[before[0]].successors.size() != 1) return false;
      const Instruction& last = body_[blocks[before[0]].end - 1];
      return !last.guard || last.opcode == "bra" || is_pure(last);
    };
    std::uint32_t region = 0;
    for (std::uint32_t first = 0; first < blocks.size(); ++first) {
      if (continues(first)) continue;
      ++region;
      for (std::uint32_t block = first;; block = blocks[block].successors[0]) {
        for (std::uint32_t index = blocks[block].begin; index < blocks[block].end; ++index) {
          const Instruction& instruction = body_[index];
          regions_[index] = region;
          const bool is_guarded_access = instruction.guard && !is_pure(instruction) && instruction.opcode != "bra";
          if (is_guarded_access || (expands_to_branches(instruction) && !flow_.is_dead(index))) ++region;
        }
        if (blocks[block].successors.size() != 1 || !continues(blocks[block].successors[0])) break;
      }
    }
  }

  // ptxas folds arithmetic on literals, except on halves.
  void find_literals() {
    is_literal_.resize(body_.size());
    for (std::uint32_t index = 0; index < body_.size(); ++index) {
      const Instruction& instruction = body_[index];
      const bool is_half = type_of(instruction).find("f16") != std::string_view::npos;
      if (!is_pure(instruction) || instruction.operands.size() < 2 || (is_half && instruction.opcode != "cvt"))
        continue;
      is_literal_[index] = std::all_of(instruction.operands.begin() + 1, instruction.operands.end(),
                                       [&](const Operand& input) { return is_literal(index, input); });
    }
  }

  bool is_literal(std::uint32_t user, const Operand& operand) const {
    if (operand.kind == Kind::kVector)
      return std::ranges::all_of(operand.items, [&](const Operand& item) { return is_literal(user, item); });
    const Origin origin = origin_of(flow_, user, operand);
    return origin.literal != nullptr || (origin.instruction && is_literal_[*origin.instruction]);
  }

  bool is_constant(std::uint32_t user, const Operand& operand) const {
    return is_literal(user, operand) || is_constant_operand(flow_, user, operand);
  }

  // Returns 1 or -1 if the operand is that constant, and otherwise 0.
  int unit_of(std::uint32_t user, const Operand& operand, bool may_convert = true) const {
    const Origin origin = origin_of(flow_, user, operand);
    double value = 0;
    if (origin.literal != nullptr && origin.literal->kind != Kind::kInteger) {
      const std::int64_t bits = origin.literal->integer;
      value = origin.literal->kind == Kind::kFloat64 ? std::bit_cast<double>(bits)
                                                     : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    } else if (may_convert && origin.instruction) {
      const Instruction& writer = body_[*origin.instruction];
      if (writer.opcode == "cvt" && writer.operands.size() == 2)
        value = unit_of(*origin.instruction, writer.operands[1], false);
    }
    if (value != 1 && value != -1) return 0;
    return (value < 0 && !origin.is_absolute) != origin.is_negated ? -1 : 1;
  }

  // A multiplication or a division by 1 or -1 becomes a move or a negation.
  int unit_factor_of(std::uint32_t index) const {
    const Instruction& instruction = body_[index];
    if (instruction.opcode == "rcp" || !is_unrounded_product(instruction)) return 0;
    const int first = instruction.opcode == "mul" ? unit_of(index, instruction.operands[1]) : 0;
    return first != 0 ? first : unit_of(index, instruction.operands[2]);
  }

  bool is_product(std::uint32_t index) const {
    return is_unrounded_product(body_[index]) && function_.is_scalar_register(body_[index].operands[0]) &&
           !is_literal_[index] && unit_factor_of(index) == 0;
  }

  bool has_constant_factor(std::uint32_t index) const {
    const Instruction& product = body_[index];
    if (product.opcode == "rcp") return false;
    const Operand &a = product.operands[1], &b = product.operands[2];
    if (product.opcode == "mul") return is_constant(index, a) || is_constant(index, b);
    // The other forms of a quotient may scale the dividend, which then takes a register.
    return is_literal(index, b) || (product.has("approx") && product.has("ftz") && is_constant(index, a));
  }

  bool is_square(std::uint32_t index) const {
    const Instruction& product = body_[index];
    return product.opcode == "mul" && is_same_register(product.operands[1], product.operands[2]);
  }

  static bool is_same_register(const Operand& a, const Operand& b) {
    return a.kind == Kind::kSymbol && b.kind == Kind::kSymbol && a.symbol == b.symbol;
  }

  // Records the additions that a multiplication reaches, and whether anything else uses it.
  void follow(Product& product) {
    const Instruction& source = body_[product.instruction];
    const bool crosses_blocks = has_constant_factor(product.instruction);
    for (std::vector<std::pair<std::uint32_t, bool>> copies = {{product.instruction, false}}; !copies.empty();) {
      const auto [copy, is_negated] = copies.back();
      copies.pop_back();
      product.is_needed |= flow_.is_merged(copy);
      for (const std::uint32_t index : flow_.uses(copy)) {
        const Instruction& user = body_[index];
        const auto is_input = [&, copy = copy](std::size_t i) {
          return flow_.definition(index, user.operands[i]) == copy;
        };
        const bool agrees = type_of(user) == type_of(source) && user.has("ftz") == source.has("ftz");
        const bool is_whole =
            !user.guard && user.operands.size() >= 2 && function_.is_scalar_register(user.operands[0]);
        const bool is_unary = is_whole && user.operands.size() == 2 && is_input(1);
        const bool reads_once =
            std::ranges::count(flow_.reads(index), std::optional(copy), &DataFlow::Read::definition) == 1;
        if (agrees && is_unrounded_sum(user) && reads_once && (is_input(1) || is_input(2))) {
          sums_[index][is_input(1) ? 0 : 1] = {&product, is_negated};
          ++product.uses;
          product.is_needed |= !crosses_blocks && regions_[index] != regions_[product.instruction];
        } else if (is_unary && user.opcode == "mov") {
          copies.emplace_back(index, is_negated);
        } else if (is_unary && agrees && user.opcode == "neg" && type_of(user) != "bf16x2") {
          copies.emplace_back(index, !is_negated);
        } else if (is_unary && agrees && user.opcode == "abs" && is_square(product.instruction) &&
                   type_of(user) == "f32" && !user.has("ftz")) {
          copies.emplace_back(index, false);
        } else if (const int unit = is_whole && agrees && reads_once ? unit_factor_of(index) : 0) {
          copies.emplace_back(index, is_negated != (unit < 0));
        } else {
          // A `neg.ftz` that must be computed is itself a sum, of its input and -0, if nothing else uses that input.
          product.is_needed |= user.opcode != "st" || body_[copy].opcode != "neg" || !body_[copy].has("ftz") ||
                               regions_[copy] != regions_[product.instruction] ||
                               flow_.uses(product.instruction).size() != 1;
        }
      }
    }
  }

  // `a * b + b * a` becomes the sum of one product and itself.
  void merge_equal_products(std::uint32_t sum, const Inputs& inputs) const {
    Product *first = inputs[0].product, *second = inputs[1].product;
    if (first == nullptr || second == nullptr) return;
    const Instruction &x = body_[first->instruction], &y = body_[second->instruction];
    const auto is_same = [&](std::size_t i, std::size_t j) {
      return is_same_register(x.operands[i], y.operands[j]) && flow_.definition(first->instruction, x.operands[i]) ==
                                                                   flow_.definition(second->instruction, y.operands[j]);
    };
    const bool are_equal = x.opcode == "mul" && y.opcode == "mul" && body_[sum].opcode == "add" &&
                           inputs[0].is_negated == inputs[1].is_negated &&
                           ((is_same(1, 1) && is_same(2, 2)) || (is_same(1, 2) && is_same(2, 1)));
    if (first == second || are_equal) first->is_needed = second->is_needed = true;
  }

  void choose(std::uint32_t sum, const Inputs& inputs, bool single_uses_only) {
    const Input* chosen = nullptr;
    for (const Input& input : inputs) {
      const Product* product = input.product;
      if (product == nullptr || product->is_needed || (single_uses_only && product->uses > 1)) continue;
      if (chosen == nullptr || product->uses < chosen->product->uses) chosen = &input;
    }
    if (chosen == nullptr) return;
    const bool is_first = chosen == inputs.data();
    fusions_[sum] = {chosen->product->instruction, is_first, chosen->is_negated};
    --chosen->product->uses;
    if (Product* loser = inputs[is_first ? 1 : 0].product) loser->is_needed = true;
  }

  const Function& function_;
  const std::vector<Instruction>& body_;
  const DataFlow flow_;
  std::vector<std::uint32_t> regions_;  // Indexed by instruction, like the next member.
  std::vector<bool> is_literal_;
  std::deque<Product> products_;
  std::map<std::uint32_t, Inputs> sums_;
  Fusions fusions_;
};

}  // namespace

bool is_constant_operand(const DataFlow& flow, std::uint32_t user, const Operand& operand) {
  const Origin origin = origin_of(flow, user, operand);
  return origin.literal != nullptr ||
         (origin.instruction && is_kernel_constant(flow.function(), flow.function().body[*origin.instruction]));
}

bool may_contract(const Function& function) {
  return function.optimization.contracts && std::ranges::any_of(function.body, is_unrounded_product) &&
         std::ranges::any_of(function.body, is_unrounded_sum);
}

Fusions find_fusions(const Function& function) {
  return may_contract(function) ? Contractor(function).contract() : Fusions();
}

}  // namespace twinwarp::ptx
