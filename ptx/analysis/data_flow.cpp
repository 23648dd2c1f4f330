#include "ptx/analysis/data_flow.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace twinwarp::ptx {
namespace {

using Kind = Operand::Kind;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool writes_first_operand(const Instruction& instruction) {
  if (instruction.operands.empty() || instruction.operands[0].kind == Kind::kAddress || instruction.operands[0].indexed)
    return false;
  if (instruction.opcode == "call") return instruction.operands[0].kind == Kind::kList;
  if (instruction.opcode == "bar" || instruction.opcode == "barrier") return instruction.has("red");
  return !is_one_of(instruction.opcode, {"brx", "nanosleep", "stackrestore"});
}

void for_each_register(const Function& function, const Operand& operand, const auto& visit) {
  if (operand.names_symbol() && operand.symbol.kind == Symbol::Kind::kLocal &&
      function.variables[operand.symbol.index].space == Space::kReg) {
    visit(operand.symbol.index);
  }
  for (const Operand& item : operand.items) for_each_register(function, item, visit);
}

std::vector<std::uint32_t> targets_of(const Function& function, const Instruction& instruction) {
  std::vector<std::uint32_t> targets;
  const auto add = [&](Symbol symbol) {
    if (symbol.kind == Symbol::Kind::kLabel && function.labels[symbol.index].kind == Label::Kind::kCode)
      targets.push_back(function.labels[symbol.index].instruction);
  };
  for (const Operand& operand : instruction.operands) {
    if (operand.kind != Kind::kSymbol || operand.symbol.kind != Symbol::Kind::kLabel) continue;
    add(operand.symbol);
    std::ranges::for_each(function.labels[operand.symbol.index].targets, add);
  }
  return targets;
}

bool ends_block(const Instruction& instruction) {
  return is_one_of(instruction.opcode, {"bra", "brx", "ret", "exit", "trap"});
}

}  // namespace

bool is_pure(const Instruction& instruction) {
  static const std::set<std::string_view> kPure = {
      "abs", "add", "and", "bfe",  "bfi",  "bfind", "brev",  "clz",   "copysign", "cos", "cvt",  "cvta",
      "div", "ex2", "fma", "lg2",  "lop3", "mad",   "mad24", "max",   "min",      "mov", "mul",  "mul24",
      "neg", "not", "or",  "popc", "prmt", "rcp",   "rem",   "rsqrt", "selp",     "set", "setp", "shf",
      "shl", "shr", "sin", "slct", "sqrt", "sub",   "tanh",  "testp", "xor"};
  return kPure.contains(instruction.opcode) && !instruction.has("cc");
}

DataFlow::DataFlow(const Function& function)
    : function_(function), nodes_(function.body.size()), registers_(function.variables.size()) {
  find_blocks();
  for (std::uint32_t index = 0; index < nodes_.size(); ++index) scan(index);
  for (std::uint32_t variable = 0; variable < registers_.size(); ++variable) resolve_across_blocks(variable);
  for (const std::uint32_t result : function.results) {
    for (const std::uint32_t writer : registers_[result].writers) nodes_[writer].is_merged = true;
  }
  for (std::uint32_t index = 0; index < nodes_.size(); ++index) {
    for (const Read& read : nodes_[index].reads) {
      if (read.definition) nodes_[*read.definition].uses.push_back(index);
    }
  }
  for (std::uint32_t index = nodes_.size(); index-- > 0;) {
    Node& node = nodes_[index];
    std::erase_if(node.uses, [&](std::uint32_t user) { return nodes_[user].is_dead; });
    node.is_dead = node.uses.empty() && !node.is_merged && is_pure(function.body[index]);
  }
}

void DataFlow::find_blocks() {
  const std::vector<Instruction>& body = function_.body;
  std::vector<bool> starts(body.size() + 1);
  starts[0] = true;
  for (std::uint32_t index = 0; index < body.size(); ++index) {
    if (!ends_block(body[index])) continue;
    starts[index + 1] = true;
    for (const std::uint32_t target : targets_of(function_, body[index])) starts[target] = true;
  }
  for (std::uint32_t index = 0; index < body.size(); ++index) {
    if (starts[index]) blocks_.push_back({.begin = index});
    blocks_.back().end = index + 1;
    nodes_[index].block = blocks_.size() - 1;
  }
  for (std::uint32_t block = 0; block < blocks_.size(); ++block) {
    const Instruction& last = body[blocks_[block].end - 1];
    std::vector<std::uint32_t> next = ends_block(last) ? targets_of(function_, last) : std::vector<std::uint32_t>();
    if (!ends_block(last) || last.guard) next.push_back(blocks_[block].end);
    for (const std::uint32_t target : std::set(next.begin(), next.end())) {
      if (target == body.size()) continue;
      blocks_[block].successors.push_back(block_of(target));
      blocks_[block_of(target)].predecessors.push_back(block);
    }
  }
}

void DataFlow::scan(std::uint32_t index) {
  const Instruction& instruction = function_.body[index];
  Node& node = nodes_[index];
  const auto read = [&](std::uint32_t variable) {
    Register& known = registers_[variable];
    const bool is_local = !known.writers.empty() && block_of(known.writers.back()) == node.block;
    node.reads.push_back({variable, is_local ? std::optional(known.writers.back()) : std::nullopt});
    if (!is_local) known.exposed.push_back(index);
  };
  if (instruction.guard) for_each_register(function_, *instruction.guard, read);
  for (const Operand& operand : instruction.operands) {
    const bool is_result = &operand == instruction.operands.data() && writes_first_operand(instruction);
    for_each_register(function_, operand, [&](std::uint32_t variable) {
      const bool keeps_some = instruction.guard || function_.variables[variable].vector > 1 ||
                              instruction.opcode == "wgmma" || !operand.selector.empty();
      if (!is_result || keeps_some) read(variable);
      if (is_result) node.writes.push_back(variable);
    });
  }
  for (const std::uint32_t variable : node.writes) registers_[variable].writers.push_back(index);
}

std::optional<std::uint32_t> DataFlow::last_writer(std::uint32_t variable, std::uint32_t block) const {
  const std::vector<std::uint32_t>& writers = registers_[variable].writers;
  const auto after = std::ranges::lower_bound(writers, blocks_[block].end);
  return after != writers.begin() && block_of(after[-1]) == block ? std::optional(after[-1]) : std::nullopt;
}

std::vector<std::uint32_t> DataFlow::blocks_live_in(std::uint32_t variable) const {
  std::vector<std::uint32_t> live;
  std::unordered_set<std::uint32_t> seen;
  const auto add = [&](std::uint32_t block) {
    if (seen.insert(block).second) live.push_back(block);
  };
  for (const std::uint32_t reader : registers_[variable].exposed) add(block_of(reader));
  for (std::size_t next = 0; next < live.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
    for (const std::uint32_t before : blocks_[live[next]].predecessors) {
      if (!last_writer(variable, before)) add(before);
    }
  }
  return live;
}

// A register with one writer needs no search, so the cost is that of the others' live ranges.
void DataFlow::resolve_across_blocks(std::uint32_t variable) {
  const Register& known = registers_[variable];
  if (known.exposed.empty() || known.writers.empty()) return;
  const bool is_parameter = std::ranges::count(function_.parameters, variable) != 0;
  const auto resolve = [&](auto definition_in) {
    for (const std::uint32_t reader : known.exposed) {
      for (Read& read : nodes_[reader].reads) {
        if (read.variable == variable) read.definition = definition_in(block_of(reader));
      }
    }
  };
  if (known.writers.size() == 1 && !is_parameter) return resolve([&](std::uint32_t) { return known.writers[0]; });

  constexpr std::uint32_t kUnreached = ~0U, kSeveral = ~1U;
  const std::vector<std::uint32_t> live = blocks_live_in(variable);
  std::unordered_map<std::uint32_t, std::uint32_t> at_start;
  for (const std::uint32_t block : live) at_start[block] = block == 0 && is_parameter ? kSeveral : kUnreached;
  const auto at_end = [&](std::uint32_t block) {
    const auto writer = last_writer(variable, block);
    return writer ? *writer : at_start.at(block);
  };
  // A block's value changes at most twice, so each edge is followed a few times at most.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  for (const std::uint32_t block : live) {
    for (const std::uint32_t before : blocks_[block].predecessors) edges.emplace_back(before, block);
  }
  while (!edges.empty()) {
    const auto [before, block] = edges.back();
    edges.pop_back();
    std::uint32_t& value = at_start.at(block);
    const std::uint32_t arriving = at_end(before);
    if (arriving == kUnreached || arriving == value || value == kSeveral) continue;
    value = value == kUnreached ? arriving : kSeveral;
    for (const std::uint32_t next : blocks_[block].successors) {
      if (at_start.contains(next)) edges.emplace_back(block, next);
    }
  }
  for (const std::uint32_t block : live) {
    if (at_start.at(block) != kSeveral) continue;
    for (const std::uint32_t before : blocks_[block].predecessors) {
      if (const std::uint32_t arriving = at_end(before); arriving < kSeveral) nodes_[arriving].is_merged = true;
    }
  }
  resolve([&](std::uint32_t block) {
    return at_start.at(block) < kSeveral ? std::optional(at_start.at(block)) : std::nullopt;
  });
}

std::optional<std::uint32_t> DataFlow::definition(std::uint32_t user, const Operand& operand) const {
  if (!function_.is_scalar_register(operand)) return std::nullopt;
  const auto read = std::ranges::find(nodes_[user].reads, operand.symbol.index, &Read::variable);
  if (read == nodes_[user].reads.end() || !read->definition || function_.body[*read->definition].guard)
    return std::nullopt;
  return read->definition;
}

}  // namespace twinwarp::ptx
