#include "core/coverage/unrolling.h"

#include <algorithm>
#include <numeric>

#include "ptx/counting/instruction_kinds.h"
#include "ptx/counting/layout.h"

namespace twinwarp::internal::coverage {
namespace {

// From the kind that a compiler is least likely to merge across iterations. Arithmetic is that on floats, or an integer
// product of loaded values.
enum class Marker { kWrite, kBranch, kArithmetic, kLoad, kOther, kStartOfLine };

bool multiplies_loads(const LineCode& code, std::uint32_t index) {
  const std::vector<ptx::Instruction>& body = code.function.body;
  const auto is_loaded = [&](const ptx::DataFlow::Read& read) {
    return read.definition && access_kind_of(body[*read.definition]) == ptx::AccessKind::kLoad;
  };
  return (body[index].opcode == "mul" || body[index].opcode == "mad") &&
         std::ranges::count_if(code.flow.reads(index), is_loaded) >= 2;
}

Marker marker_of(const LineCode& code, std::uint32_t index) {
  using enum ptx::InstructionClass;
  const ptx::Instruction& instruction = code.function.body[index];
  const ptx::InstructionClass kind = class_of(instruction);
  if (is_conditional_branch(instruction)) return Marker::kBranch;
  if (access_kind_of(instruction) == ptx::AccessKind::kLoad) return Marker::kLoad;
  if (kind == kHalf || kind == kFloat || kind == kDouble || kind == kSpecialFunction || multiplies_loads(code, index))
    return Marker::kArithmetic;
  return evidence_of(instruction) == Evidence::kEffect ? Marker::kWrite : Marker::kOther;
}

// Adjacent accesses of several iterations may have become one vector.
std::uint64_t elements_of(const ptx::Instruction& instruction) {
  return instruction.has("v8") ? 8 : instruction.has("v4") ? 4 : instruction.has("v2") ? 2 : 1;
}

// A line's instructions of one kind.
struct Tally {
  std::uint64_t in_loop(std::uint32_t loop) const { return by_loop.contains(loop) ? by_loop.at(loop) : 0; }

  std::map<std::uint32_t, std::uint64_t> by_loop;
  std::uint64_t total = 0, threads = 0;
};
using Tallies = std::map<std::pair<Marker, std::string_view>, Tally>;

Tallies tally(const LineCode& code, const std::vector<std::uint32_t>& instructions) {
  Tallies tallies;
  const auto add = [&](Marker marker, std::string_view opcode, std::uint32_t index, std::uint64_t weight) {
    Tally& own = tallies[{marker, opcode}];
    own.by_loop[code.loop_of(index)] += weight;
    own.total += weight;
    own.threads += weight * code.executions.threads[index];
  };
  std::optional<std::uint32_t> previous;
  for (const std::uint32_t index : instructions) {
    const ptx::Instruction& instruction = code.function.body[index];
    if (evidence_of(instruction) == Evidence::kCopy) continue;
    const Marker marker = marker_of(code, index);
    add(marker, marker == Marker::kArithmetic ? "" : std::string_view(instruction.opcode), index,
        elements_of(instruction));
    const auto is_of_other_line = [&](std::uint32_t at) {
      return code.frames.lines[at].line != 0 && !std::ranges::binary_search(instructions, at);
    };
    bool follows_other_line = !previous;
    for (std::uint32_t at = previous.value_or(index); at < index && !follows_other_line; ++at)
      follows_other_line = is_of_other_line(at);
    if (follows_other_line) add(Marker::kStartOfLine, "", index, 1);
    previous = index;
  }
  return tallies;
}

// The most copies of the line that the loop can hold, or 0 if nothing tells. Other integer arithmetic does not, since
// iterations share their addresses' parts.
std::uint64_t most_copies(const Tallies& tallies, std::uint32_t loop, bool holds_test) {
  std::uint64_t copies = 0;
  for (const auto& [kind, own] : tallies) {
    if (kind.first >= Marker::kOther) break;
    if (kind.first != Marker::kWrite && tallies.begin()->first.first == Marker::kWrite && copies != 0) break;
    if (kind.first != Marker::kBranch || !holds_test) copies = std::gcd(copies, own.in_loop(loop));
  }
  return copies;
}

// The lines of one loop of the source, in one inlined call. Without a source, each line is a group.
struct Group {
  const SourceOutline::Loop* source = nullptr;
  unsigned source_depth = 0;
  std::vector<FrameLine> lines;
};

std::map<FrameLine, Group> group_by_source_loop(const LineCode& code) {
  std::map<FrameLine, Group> groups;
  for (const auto& [line, instructions] : code.lines) {
    FrameLine key = line;
    Group found;
    for (const FrameLine& at : code.frames.chain_of(line)) {
      const SourceOutline::Loop* loop = code.source_loop_at(at);
      if (loop == nullptr) continue;
      if (found.source == nullptr) key = {at.frame, at.file, loop->line};
      if (found.source == nullptr) found.source = loop;
      found.source_depth += loop->depth;
    }
    groups.try_emplace(key, found).first->second.lines.push_back(line);
  }
  return groups;
}

// The constant by which the loop's test moves in each iteration, or 1.
std::uint64_t step_of(const LineCode& code, std::uint32_t loop) {
  const std::optional<std::uint32_t> test = code.bottom_test_of(loop);
  if (!test || !code.function.body[*test].guard) return 1;
  const std::optional<std::uint32_t> comparison = code.flow.definition(*test, *code.function.body[*test].guard);
  if (!comparison) return 1;
  for (const ptx::DataFlow::Read& read : code.flow.reads(*comparison)) {
    if (!read.definition || code.loop_of(*read.definition) != loop) continue;
    const ptx::Instruction& step = code.function.body[*read.definition];
    if (step.opcode == "add" && step.operands.back().kind == ptx::Operand::Kind::kInteger)
      return std::max<std::uint64_t>(
          std::abs(static_cast<std::int32_t>(step.operands.back().integer) + std::int64_t{0}), 1);
  }
  return 1;
}

// The loop that runs what an unrolled one leaves over has this pragma too.
bool is_rolled(const LineCode& code, std::uint32_t loop) {
  const std::uint32_t start = code.flow.blocks()[code.tree.loops()[loop].header].begin;
  return std::ranges::any_of(code.function.labels, [&](const ptx::Label& label) {
    return label.forbids_unrolling && label.instruction == start;
  });
}

class GroupAnalysis {
 public:
  GroupAnalysis(const LineCode& code, const Group& group) : code_(code), group_(group) {
    for (const FrameLine& line : group.lines) {
      for (const std::uint32_t index : code.lines.at(line).own) {
        if (evidence_of(code.function.body[index]) != Evidence::kCopy) ++sizes_[code.loop_of(index)];
      }
    }
    const auto depth_of = [&](const auto& entry) { return code.tree.loops()[entry.first].depth; };
    if (sizes_.empty()) return;
    const unsigned deepest = depth_of(*std::ranges::max_element(sizes_, {}, depth_of));
    std::erase_if(sizes_, [&](const auto& entry) { return depth_of(entry) != deepest; });
    smallest_ = std::ranges::min_element(sizes_, {}, [](const auto& entry) { return entry.second; })->first;
    is_loop_gone_ = group.source_depth > deepest && !is_smallest(*group.source);
    copies_ = count_copies();
  }

  void add_to(Unrolling& result) const {
    if (copies_ == 1 && sizes_.size() <= 1) return;
    std::map<FrameLine, std::vector<Witness>> witnesses;
    std::map<std::uint64_t, unsigned> votes = {{1, 0}};
    for (const FrameLine& line : group_.lines) {
      for (const Witness& witness : witnesses[line] = witnesses_of(line))
        votes[witness.copies] += witness.marker < Marker::kOther ? 3 : 1;
    }
    const std::uint64_t usual =
        std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; })->first;
    for (const auto& [line, own] : witnesses) add_line(result, line, own, usual);
  }

 private:
  // A kind of instruction on a line, and the number of the line's copies that it suggests.
  struct Witness {
    Marker marker;
    Tally tally;
    std::uint64_t each, copies;
  };

  bool is_smallest(const SourceOutline::Loop& loop) const {
    const std::optional<std::uint32_t> test = code_.bottom_test_of(smallest_);
    return test && code_.source_loop_at(code_.frames.lines[*test]) == &loop;
  }

  // The product over the loops that are gone, or 0 if the source does not say.
  std::uint64_t stated_copies() const {
    const unsigned depth = code_.tree.loops()[smallest_].depth;
    if (depth != 0 && !is_rolled(code_, smallest_) && step_of(code_, smallest_) != 1) return 0;
    std::uint64_t copies = 1;
    const SourceOutline::Loop* loop = group_.source;
    for (unsigned gone = group_.source_depth - depth; gone != 0; --gone, loop = loop->outer) {
      if (loop == nullptr || is_smallest(*loop)) return 0;
      copies *= loop->iterations;
    }
    return copies;
  }

  // Beside a loop for the remainder, what lies outside the loops is the compiler's own, whatever its line.
  std::vector<std::uint32_t> instructions_of(const FrameLine& line) const {
    std::vector<std::uint32_t> instructions = code_.lines.at(line).instructions;
    if (sizes_.size() > 1 && is_rolled(code_, smallest_))
      std::erase_if(instructions, [&](std::uint32_t index) { return !sizes_.contains(code_.loop_of(index)); });
    return instructions;
  }

  // In the smallest of the group's loops.
  std::uint64_t count_copies() const {
    if (const std::uint64_t stated = is_loop_gone_ ? stated_copies() : 0) return stated;
    if (!is_loop_gone_ && (group_.source == nullptr || is_rolled(code_, smallest_))) return 1;
    std::uint64_t by_markers = 0, by_starts = 0;
    std::vector<std::uint64_t> starts;
    // A line that the compiler has hoisted out of a vanished loop occurs once.
    const auto fold = [&](std::uint64_t& into, std::uint64_t copies) {
      if (copies != 1 || !is_loop_gone_) into = std::gcd(into, copies);
    };
    for (const FrameLine& line : group_.lines) {
      const Tallies own = tally(code_, code_.lines.at(line).own);
      const bool is_test = holds_test(line);
      const std::uint64_t most = most_copies(own, smallest_, is_test);
      // Iterations may share their loads.
      const auto arithmetic = own.find({Marker::kArithmetic, ""});
      const bool shares_loads = most == 1 && is_loop_gone_ && arithmetic != own.end() && own.begin() == arithmetic;
      fold(by_markers, shares_loads ? arithmetic->second.in_loop(smallest_) : most);
      if (!own.empty() && !is_test) fold(by_starts, starts.emplace_back(own.rbegin()->second.in_loop(smallest_)));
    }
    const std::uint64_t copies = std::max<std::uint64_t>(by_markers != 0 ? by_markers : by_starts, 1);
    // A line can repeat its instructions by itself, so a loop that is still there needs more proof: lines that take
    // turns, or a longer step.
    const auto takes_turns = [&](std::uint64_t count) { return count != 0 && count % copies == 0; };
    if (is_loop_gone_ || std::ranges::count_if(starts, takes_turns) >= 2) return copies;
    return group_.source->steps_by_one ? std::gcd(copies, step_of(code_, smallest_)) : 1;
  }

  bool is_header(const FrameLine& line) const {
    return group_.source != nullptr && code_.source_loop_at(line) == group_.source &&
           line.line == group_.source->line && group_.source->tests_first;
  }
  bool holds_test(const FrameLine& line) const {
    return code_.tests_at_bottom(line, smallest_) || (!is_loop_gone_ && is_header(line));
  }

  // Those that occur equally often in each copy. The loop's own test and step do not.
  std::vector<Witness> witnesses_of(const FrameLine& line) const {
    const bool is_test = holds_test(line);
    std::vector<Witness> witnesses;
    for (const auto& [kind, own] : tally(code_, instructions_of(line))) {
      const std::uint64_t each = own.in_loop(smallest_) / copies_;
      if (each == 0 || own.in_loop(smallest_) % copies_ != 0 || own.total % each != 0) continue;
      if (!is_test || (kind.first != Marker::kBranch && kind.first < Marker::kOther))
        witnesses.push_back({kind.first, own, each, own.total / each});
    }
    return witnesses;
  }

  // Of the witnesses that agree, the most frequent runs whenever the line does.
  void add_line(Unrolling& result, const FrameLine& line, const std::vector<Witness>& witnesses,
                std::uint64_t usual) const {
    const bool is_usual = std::ranges::count(witnesses, usual, &Witness::copies) != 0;
    std::optional<Unrolling::Copies> found;
    for (const Witness& witness : witnesses) {
      if (witness.copies != (is_usual ? usual : witnesses.front().copies)) continue;
      if (is_usual && !is_loop_gone_) note_iterations(result, witness.tally, witness.each);
      found = {witness.copies, std::max(found ? found->threads : 0, witness.tally.threads / witness.each)};
    }
    if (holds_test(line)) return;
    const std::vector<std::uint32_t> instructions = instructions_of(line);
    // The iterations of a line such as `++n` fold into one instruction.
    const bool is_in_one_block =
        !instructions.empty() && code_.flow.block_of(instructions.front()) == code_.flow.block_of(instructions.back());
    if (!found && is_loop_gone_ && is_in_one_block)
      found = {copies_, copies_ * code_.executions.threads[instructions[0]]};
    // A loop on one line has had one test more than it has iterations.
    const std::uint64_t iterations =
        group_.source != nullptr && group_.source->iterations != 0 ? group_.source->iterations : copies_;
    if (found && is_loop_gone_ && is_header(line)) found->threads += found->threads / iterations;
    if (found) result.lines[line] = {found->number, found->threads, instructions};
  }

  void note_iterations(Unrolling& result, const Tally& marker, std::uint64_t each) const {
    for (const auto& [loop, size] : sizes_) {
      const std::uint64_t iterations = marker.in_loop(loop) / each;
      if (iterations == 0) continue;
      std::uint64_t& known = result.iterations.try_emplace(loop, iterations).first->second;
      known = std::min(known, iterations);
    }
  }

  const LineCode& code_;
  const Group& group_;
  std::map<std::uint32_t, std::size_t> sizes_;  // The deepest loops with its code, and how much each has.
  bool is_loop_gone_ = false;                   // It was unrolled in full.
  std::uint32_t smallest_ = 0;
  std::uint64_t copies_ = 1;
};

}  // namespace

Unrolling::Unrolling(const LineCode& code) {
  if (!code.is_optimized) return;
  for (const auto& [key, group] : group_by_source_loop(code)) GroupAnalysis(code, group).add_to(*this);
}

}  // namespace twinwarp::internal::coverage
