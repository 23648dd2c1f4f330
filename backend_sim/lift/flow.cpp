#include "lift/flow.h"

#include "lift/call_graph.h"

namespace twinwarp::sim {
namespace {

void for_each_target(const ptx::Function& function, const ptx::Instruction& instruction, const auto& visit) {
  const auto visit_code = [&](ptx::Symbol symbol) {
    if (symbol.kind == ptx::Symbol::Kind::kLabel && function.labels[symbol.index].kind == ptx::Label::Kind::kCode) {
      visit(function.labels[symbol.index].instruction);
    }
  };
  for (const ptx::Operand& operand : instruction.operands) {
    if (operand.kind != ptx::Operand::Kind::kSymbol || operand.symbol.kind != ptx::Symbol::Kind::kLabel) continue;
    visit_code(operand.symbol);
    std::ranges::for_each(function.labels[operand.symbol.index].targets, visit_code);
  }
}

}  // namespace

std::set<std::uint32_t> jump_targets(const ptx::Function& function) {
  std::set<std::uint32_t> targets;
  for (const ptx::Instruction& instruction : function.body) {
    for_each_target(function, instruction, [&](std::uint32_t target) { targets.insert(target); });
  }
  return targets;
}

Flow::Flow(const ptx::Function& function, std::span<const Match> matches)
    : function_(function), matches_(matches), crosses_blocks_(function.variables.size()) {
  const std::set<std::uint32_t> targets = jump_targets(function);
  std::uint32_t begin = 0;
  for (std::uint32_t index = 0; index < function.body.size(); ++index) {
    BasicBlock& block = blocks_.try_emplace(begin, BasicBlock{begin}).first->second;
    add_to(block, index);
    const bool jumps = matches[index].row->effect == Effect::kJumps;
    if (!jumps && !targets.contains(index + 1)) continue;
    begin = index + 1;
    if (!jumps || function.body[index].guard) block.successors.push_back(begin);
  }
}

void Flow::add_to(BasicBlock& block, std::uint32_t instruction) {
  block.end = instruction + 1;
  const Touched touched = touched_by(instruction);
  for (const std::uint32_t variable : touched.reads) {
    if (block.reads_first.try_emplace(variable, true).second) crosses_blocks_[variable] = true;
  }
  for (const std::uint32_t variable : touched.writes) block.reads_first.try_emplace(variable, false);
  for_each_target(function_, function_.body[instruction],
                  [&](std::uint32_t target) { block.successors.push_back(target); });
}

Touched Flow::touched_by(std::uint32_t instruction) const {
  const ptx::Instruction& source = function_.body[instruction];
  const std::span<const OperandForm> forms = matches_[instruction].operands;
  Touched touched;
  for (std::size_t i = 0; i < source.operands.size(); ++i) {
    const bool is_result = i < forms.size() && forms[i].role == OperandForm::Role::kResult;
    for_each_symbol(source.operands[i], [&](ptx::Symbol symbol) {
      if (symbol.kind != ptx::Symbol::Kind::kLocal) return;
      if (is_result) touched.writes.push_back(symbol.index);
      if (!is_result || source.guard || function_.variables[symbol.index].vector > 1)
        touched.reads.push_back(symbol.index);
    });
  }
  return touched;
}

bool Flow::is_live_after(const BasicBlock& block, std::uint32_t variable) const {
  if (std::ranges::count(function_.results, variable) != 0) return true;
  if (!crosses_blocks_[variable]) return false;
  std::set<std::uint32_t> seen;
  std::vector<std::uint32_t> waiting = block.successors;
  while (!waiting.empty()) {
    const auto next = blocks_.find(waiting.back());
    waiting.pop_back();
    if (next == blocks_.end() || !seen.insert(next->first).second) continue;
    const auto touch = next->second.reads_first.find(variable);
    if (touch == next->second.reads_first.end()) {
      waiting.insert(waiting.end(), next->second.successors.begin(), next->second.successors.end());
    } else if (touch->second) {
      return true;
    }
  }
  return false;
}

}  // namespace twinwarp::sim
