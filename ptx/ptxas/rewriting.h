// Rebuilds a function's body with some instructions replaced, and keeps its labels in step.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "ptx/syntax/module.h"

namespace twinwarp::ptx {

inline Operand symbol_operand(Symbol::Kind kind, std::size_t index) {
  return {.kind = Operand::Kind::kSymbol, .symbol = {kind, static_cast<std::uint32_t>(index)}};
}

inline Operand new_register(Function& function, Type type) {
  function.variables.push_back({.name = "%ptxas", .type = type});
  return symbol_operand(Symbol::Kind::kLocal, function.variables.size() - 1);
}

// An instruction that stands for none of the text's has column 0, so that coverage does not count it.
inline Instruction as_added(Instruction instruction) {
  instruction.position.column = 0;
  return instruction;
}

// The new instruction takes the source position of `like`.
inline Instruction instruction_at(const Instruction& like, std::string opcode, std::vector<std::string> modifiers,
                                  std::vector<Operand> operands) {
  return as_added(
      {std::move(opcode), std::move(modifiers), std::nullopt, std::move(operands), like.position, like.source});
}

struct Insertion {
  std::vector<Instruction> code;
  std::vector<std::uint32_t> labels;  // The insertion's labels, whose Label::instruction is relative to its start.
};

// Each insertion goes before the instruction of its key, and after the labels there.
inline void insert_code(Function& function, std::map<std::uint32_t, Insertion> insertions) {
  std::vector<Instruction> body;
  std::vector<std::uint32_t> moved;
  std::map<std::uint32_t, std::uint32_t> own_labels;
  for (std::uint32_t index = 0; index <= function.body.size(); ++index) {
    moved.push_back(body.size());
    if (const auto found = insertions.find(index); found != insertions.end()) {
      for (const std::uint32_t label : found->second.labels) own_labels[label] = body.size();
      std::ranges::move(found->second.code, std::back_inserter(body));
    }
    if (index < function.body.size()) body.push_back(std::move(function.body[index]));
  }
  for (std::uint32_t label = 0; label < function.labels.size(); ++label) {
    std::uint32_t& place = function.labels[label].instruction;
    place = own_labels.contains(label) ? own_labels[label] + place : moved[place];
  }
  function.body = std::move(body);
}

void split_packed_floats(Function& function);
void unroll_loops(Function& function);

}  // namespace twinwarp::ptx
