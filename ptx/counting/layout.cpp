#include "ptx/counting/layout.h"

#include "ptx/analysis/data_flow.h"
#include "ptx/counting/instruction_kinds.h"

namespace twinwarp::ptx {
namespace {

template <class Counters>
constexpr std::uint32_t kWordsOf = sizeof(Counters) / sizeof(std::uint64_t);

CounterLayout lay_out(const Function& function, std::uint32_t run_words, const auto& own_words_of) {
  const DataFlow flow(function);
  CounterLayout layout;
  std::uint32_t run = 0;
  for (std::uint32_t index = 0; index < function.body.size(); ++index) {
    const Instruction& instruction = function.body[index];
    const bool starts_run = index == 0 || layout.places.back().ends_run;
    if (starts_run) {
      run = layout.words;
      layout.words += run_words;
    }
    layout.places.push_back(
        {.starts_run = starts_run,
         .ends_run = instruction.opcode == "call" || index + 1 == flow.blocks()[flow.block_of(index)].end,
         .run = run,
         .own = layout.words,
         .own_words = own_words_of(instruction)});
    layout.words += layout.places.back().own_words;
  }
  return layout;
}

}  // namespace

bool is_conditional_branch(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  return opcode == "brx" ||
         (instruction.guard && (opcode == "bra" || opcode == "ret" || opcode == "exit" || opcode == "trap"));
}

std::uint32_t coverage_words_of(const Function& function, const Instruction& instruction) {
  if (!is_conditional_branch(instruction)) return 0;
  if (instruction.guard) return 1;
  const bool has_targets = instruction.operands.size() == 2 && instruction.operands[1].names_symbol() &&
                           instruction.operands[1].symbol.kind == Symbol::Kind::kLabel;
  return has_targets ? function.labels[instruction.operands[1].symbol.index].targets.size() : 0;
}

CounterLayout lay_out_coverage(const Function& function) {
  return lay_out(function, 1, [&](const Instruction& instruction) { return coverage_words_of(function, instruction); });
}

CounterLayout lay_out_profile(const Function& function) {
  return lay_out(function, kWordsOf<RunCounters>, [](const Instruction& instruction) {
    return access_kind_of(instruction) ? kWordsOf<AccessCounters> : 0;
  });
}

}  // namespace twinwarp::ptx
