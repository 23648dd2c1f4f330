#include "lift/contraction.h"

#include <deque>

#include "lift/flow.h"

namespace twinwarp::sim {
namespace {

bool is_unrounded(const ptx::Instruction& instruction, const Match& match) {
  const auto names = [&](std::string_view modifier) { return has_modifier(instruction, modifier); };
  return match.type.is_float() && !names("rn") && !names("rz") && !names("rm") && !names("rp");
}

// An approximate quotient ends in a product too.
bool is_product(const ptx::Instruction& instruction, const Match& match) {
  return (instruction.opcode == "mul" || instruction.opcode == "div") && is_unrounded(instruction, match) &&
         !instruction.guard && !has_modifier(instruction, "sat");
}

struct Product {
  const ptx::Instruction* instruction;
  std::string_view type;
  unsigned uses = 0;
  bool is_needed = false;  // By something other than a sum.
};

struct Held {
  Product* product = nullptr;
  bool is_negated = false;

  bool can_fuse() const { return product && !product->is_needed; }
};

struct Sum {
  const ptx::Instruction* instruction;
  Held first, second;
};

class BlockScan {
 public:
  BlockScan(const ptx::Function& function, const Flow& flow) : function_(function), flow_(flow) {}

  void step(std::uint32_t index, const Match& match) {
    const ptx::Instruction& instruction = function_.body[index];
    Touched touched = flow_.touched_by(index);
    const bool has_plain_result =
        !instruction.guard && !instruction.operands.empty() && is_plain(instruction.operands[0]);
    const auto take = [&](std::size_t operand) { return take_input(instruction, match, operand, touched); };

    Held result;
    if ((instruction.opcode == "add" || instruction.opcode == "sub") && is_unrounded(instruction, match)) {
      sums_.push_back({&instruction, take(1), take(2)});
      for (const Held& input : {sums_.back().first, sums_.back().second}) {
        if (input.product) ++input.product->uses;
      }
    } else if (has_plain_result && is_product(instruction, match)) {
      result.product = &products_.emplace_back(Product{&instruction, match.type.name});
    } else if (has_plain_result && instruction.opcode == "mov") {
      result = take(1);
    } else if (has_plain_result && instruction.opcode == "neg" && match.type.name != "bf16x2") {
      result = take(1);
      result.is_negated = !result.is_negated;
    }

    for (const std::uint32_t variable : touched.reads) {
      if (const auto held = held_.find(variable); held != held_.end()) held->second.product->is_needed = true;
    }
    for (const std::uint32_t variable : touched.writes) held_.erase(variable);
    if (result.product) held_[instruction.operands[0].symbol.index] = result;
  }

  void finish(const Flow::BasicBlock& block, Fusions& into) {
    for (const auto& [variable, held] : held_) {
      if (held.can_fuse() && flow_.is_live_after(block, variable)) held.product->is_needed = true;
    }
    // A product that loses to another has to be computed, and then fuses nowhere.
    for (const Sum& sum : sums_) {
      if (!sum.first.can_fuse() || !sum.second.can_fuse() || sum.first.product == sum.second.product) continue;
      const bool second_wins = sum.first.product->uses > 1 && sum.second.product->uses == 1;
      (second_wins ? sum.first : sum.second).product->is_needed = true;
    }
    for (const Sum& sum : sums_) {
      const bool is_first = sum.first.can_fuse();
      const Held& chosen = is_first ? sum.first : sum.second;
      if (chosen.can_fuse()) into[sum.instruction] = {chosen.product->instruction, is_first, chosen.is_negated};
    }
  }

 private:
  bool is_plain(const ptx::Operand& operand) const {
    return operand.kind == ptx::Operand::Kind::kSymbol && operand.symbol.kind == ptx::Symbol::Kind::kLocal &&
           function_.variables[operand.symbol.index].vector == 1;
  }

  // The product in an input, if the instruction treats it in the same way. That read then does not block it.
  Held take_input(const ptx::Instruction& instruction, const Match& match, std::size_t position, Touched& touched) {
    const ptx::Operand& operand = instruction.operands[position];
    const auto held = is_plain(operand) ? held_.find(operand.symbol.index) : held_.end();
    if (held == held_.end()) return {};
    const Product& product = *held->second.product;
    const bool agrees = match.type.name == product.type &&
                        has_modifier(instruction, "ftz") == has_modifier(*product.instruction, "ftz");
    if (!agrees && instruction.opcode != "mov") return {};
    touched.reads.erase(std::ranges::find(touched.reads, operand.symbol.index));
    return held->second;
  }

  const ptx::Function& function_;
  const Flow& flow_;
  std::deque<Product> products_;
  std::vector<Sum> sums_;
  std::map<std::uint32_t, Held> held_;  // By register.
};

Value negate_if(bool condition, Value x, const Type& type) {
  if (!condition) return x;
  if (x.type() == kF64) return select(is_nan(x), x, -x);  // The hardware leaves a NaN's sign alone.
  if (x.type().is_float()) return -x;
  return x ^ (type.count == 2 ? type.format.sign() * 0x10001 : type.format.sign());
}

}  // namespace

Fusions find_fusions(const ptx::Function& function, std::span<const Match> matches) {
  Fusions fusions;
  const auto has_product = [&](const ptx::Instruction& each) {
    return is_product(each, matches[&each - function.body.data()]);
  };
  if (std::ranges::none_of(function.body, has_product)) return fusions;
  const Flow flow(function, matches);
  for (const auto& [begin, block] : flow.blocks()) {
    BlockScan scan(function, flow);
    for (std::uint32_t index = begin; index < block.end; ++index) scan.step(index, matches[index]);
    scan.finish(block, fusions);
  }
  return fusions;
}

Contraction::Contraction(Fusions fusions) : fusions_(std::move(fusions)) {
  for (const auto& [sum, fusion] : fusions_) factors_.try_emplace(fusion.product);
}

void Contraction::note_factors(const ptx::Instruction& instruction, Value a, Value b) {
  if (const auto wanted = factors_.find(&instruction); wanted != factors_.end()) wanted->second = {a, b};
}

const Row* Contraction::fuse(Operands& in) const {
  const auto found = fusions_.find(&in.instruction);
  if (found == fusions_.end()) return nullptr;
  const Fusion& fusion = found->second;
  const auto& [a, b] = factors_.at(fusion.product);
  const bool subtracts = in.instruction.opcode == "sub";
  in.c = fusion.is_first ? negate_if(subtracts, in.b, in.type) : in.a;
  in.a = negate_if(fusion.is_negated != (subtracts && !fusion.is_first), a, in.type);
  in.b = b;
  return match_form({.opcode = "fma",
                     .modifiers = {"rn", std::string(in.type.name)},
                     .operands = std::vector<ptx::Operand>(4)})
      .row;
}

}  // namespace twinwarp::sim
