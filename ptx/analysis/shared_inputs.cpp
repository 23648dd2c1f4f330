#include "ptx/analysis/shared_inputs.h"

#include <algorithm>

namespace twinwarp::ptx {
namespace {

// The parameter words that a value is derived from, a bit each, and whether it depends on the block.
using Sources = std::uint64_t;
constexpr std::size_t kMaxWords = 63;
constexpr Sources kBlockIndex = Sources{1} << kMaxWords;

bool is_cached_load(const Instruction& instruction) { return instruction.opcode == "ld" && instruction.has("nc"); }

bool loads_parameter(const Instruction& instruction) { return instruction.opcode == "ld" && instruction.has("param"); }

// It ignores control flow: a register has the sources of all its definitions.
class SourceTracker {
 public:
  explicit SourceTracker(const Function& kernel) : kernel_(kernel), sources_(kernel.variables.size()) {
    for (bool has_changed = true; has_changed;) {
      has_changed = false;
      for (const Instruction& instruction : kernel.body) {
        if (!instruction.operands.empty()) has_changed |= add_to(instruction.operands[0], result_of(instruction));
      }
    }
  }

  SharedInputs classify() const {
    Sources shared = 0, divided = 0, escaped = 0;
    for (const Instruction& instruction : kernel_.body) {
      if (!is_cached_load(instruction)) {
        escaped |= escaping_in(instruction);
      } else {
        const Sources address = sources_of(instruction, 1);
        ((address & kBlockIndex) == 0 ? shared : divided) |= address;
      }
    }
    SharedInputs result;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if ((escaped >> i & 1) != 0) result.others.push_back(words_[i]);
      if (((shared & ~divided & ~escaped) >> i & 1) != 0) result.inputs.push_back(words_[i]);
    }
    return result;
  }

 private:
  static bool offsets_pointer(const Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    return opcode == "cvta" || opcode == "add" || opcode == "mad" ||
           (opcode == "mov" &&
            std::ranges::all_of(instruction.operands, [](const Operand& one) { return one.items.empty(); }));
  }

  Sources sources_of(const Operand& operand) const {
    if (operand.kind == Operand::Kind::kSpecial)
      return (operand.name == "ctaid" || operand.name == "clusterid") && operand.selector != "y" &&
                     operand.selector != "z"
                 ? kBlockIndex
                 : 0;
    Sources all =
        operand.names_symbol() && operand.symbol.kind == Symbol::Kind::kLocal ? sources_[operand.symbol.index] : 0;
    for (const Operand& item : operand.items) all |= sources_of(item);
    return all;
  }

  // Of the operands from `first` on.
  Sources sources_of(const Instruction& instruction, std::size_t first) const {
    Sources all = 0;
    for (std::size_t i = first; i < instruction.operands.size(); ++i) all |= sources_of(instruction.operands[i]);
    return all;
  }

  Sources result_of(const Instruction& instruction) {
    const Sources all = sources_of(instruction, 1);
    if (offsets_pointer(instruction)) return all;
    return (all & kBlockIndex) | word_loaded_by(instruction);
  }

  Sources word_loaded_by(const Instruction& instruction) {
    if (!loads_parameter(instruction) || instruction.operands.size() != 2) return 0;
    const Operand &result = instruction.operands[0], &address = instruction.operands[1];
    if (!kernel_.is_scalar_register(result) || size_of(kernel_.variables[result.symbol.index].type) != 8) return 0;
    if (address.items.size() != 1 || !address.items[0].names_symbol() ||
        address.items[0].symbol.kind != Symbol::Kind::kLocal)
      return 0;
    const auto parameter = std::ranges::find(kernel_.parameters, address.items[0].symbol.index);
    if (parameter == kernel_.parameters.end()) return 0;
    const ParameterWord word{static_cast<std::uint32_t>(parameter - kernel_.parameters.begin()),
                             address.integer + address.items[0].integer};
    const std::size_t index = std::ranges::find(words_, word) - words_.begin();
    if (index == kMaxWords) return 0;
    if (index == words_.size()) words_.push_back(word);
    return Sources{1} << index;
  }

  bool add_to(const Operand& result, Sources more) {
    bool has_changed = false;
    if (result.kind == Operand::Kind::kVector || result.kind == Operand::Kind::kPair) {
      for (const Operand& item : result.items) has_changed |= add_to(item, more);
    } else if (result.names_symbol() && result.symbol.kind == Symbol::Kind::kLocal) {
      has_changed = (more & ~sources_[result.symbol.index]) != 0;
      sources_[result.symbol.index] |= more;
    }
    return has_changed;
  }

  // A pointer may be compared with null, or with another into the same array.
  Sources escaping_in(const Instruction& instruction) const {
    const std::vector<Operand>& operands = instruction.operands;
    if (instruction.opcode == "mad" && operands.size() == 4) return sources_of(operands[1]) | sources_of(operands[2]);
    if (offsets_pointer(instruction) || loads_parameter(instruction)) return 0;
    if (instruction.opcode != "setp" || operands.size() != 3) return sources_of(instruction, 0);
    const bool is_with_null = operands[2].kind == Operand::Kind::kInteger && operands[2].integer == 0;
    return is_with_null ? 0 : sources_of(operands[1]) ^ sources_of(operands[2]);
  }

  const Function& kernel_;
  std::vector<Sources> sources_;  // By variable.
  std::vector<ParameterWord> words_;
};

}  // namespace

SharedInputs shared_inputs_of(const Function& kernel) {
  return std::ranges::any_of(kernel.body, is_cached_load) ? SourceTracker(kernel).classify() : SharedInputs();
}

}  // namespace twinwarp::ptx
