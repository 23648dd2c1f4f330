// A line's code may lie in several basic blocks. In one iteration of a loop, a thread runs the line when it reaches the
// first of them. The counts of a line's frames are then added up.
#include "core/coverage/line_counts.h"

#include <algorithm>

#include "core/coverage/unrolling.h"
#include "core/symbols/demangle.h"
#include "ptx/counting/layout.h"

namespace twinwarp::internal::coverage {
namespace {

class LineCounter {
 public:
  LineCounter(const LineCode& code, const Unrolling& unrolling, const FrameLine& line)
      : code_(code), unrolling_(unrolling), line_(line) {
    const LineCode::Line& own = code.lines.at(line);
    const auto is_work = [&](std::uint32_t index) { return evidence(index) != Evidence::kCopy; };
    const bool has_work = std::ranges::any_of(own.instructions, is_work);
    // Reassociation moves parts of a line into loops that it is not in.
    const unsigned max_depth = code.is_optimized ? code.source_depth_of(line).value_or(~0U) : ~0U;
    const auto is_in_place = [&](std::uint32_t index) {
      return code.tree.loops()[code.loop_of(index)].depth <= max_depth;
    };
    const bool has_place = std::ranges::any_of(
        own.instructions, [&](std::uint32_t index) { return is_work(index) && is_in_place(index); });
    const bool has_own_location =
        !std::ranges::all_of(own.instructions, [&](std::uint32_t index) { return is_stray(index); });
    for (const std::uint32_t index : own.instructions) {
      if (code.is_optimized ? has_work && evidence(index) == Evidence::kCopy : has_own_location && is_stray(index))
        continue;
      if (!has_place || is_in_place(index)) add(index);
    }
    if (!by_loop_.empty()) return;
    for (const std::uint32_t loop : own.inner_loops) entries_of_inner_loops_ += entries_of(loop);
  }

  std::uint64_t count(bool weighs_iterations) const { return entries_of_inner_loops_ + count_in(0, weighs_iterations); }

 private:
  struct Region {
    Evidence best = Evidence::kCopy;
    std::map<std::uint32_t, std::uint32_t> firsts;  // The line's first instruction in each block.
    std::set<std::uint32_t> inner;                  // The loops directly inside that have code of the line.
  };

  Evidence evidence(std::uint32_t index) const {
    return code_.is_optimized ? evidence_of(code_.function.body[index]) : Evidence::kEffect;
  }

  // A block of copies with no directive of its own has merely inherited the line before it.
  bool is_stray(std::uint32_t index) const {
    const ptx::DataFlow::Block& block = code_.flow.blocks()[code_.flow.block_of(index)];
    const std::vector<ptx::Instruction>& body = code_.function.body;
    return block.begin != 0 && code_.frames.lines[block.begin - 1] == code_.frames.lines[index] &&
           std::all_of(&body[block.begin], &body[index] + 1, [&](const ptx::Instruction& each) {
             return evidence_of(each) == Evidence::kCopy && each.source.column == body[block.begin - 1].source.column;
           });
  }

  void add(std::uint32_t index) {
    std::uint32_t loop = code_.loop_of(index);
    Region& region = by_loop_[loop];
    if (evidence(index) > region.best) region.firsts.clear();
    region.best = std::max(region.best, evidence(index));
    if (evidence(index) == region.best) region.firsts.try_emplace(code_.flow.block_of(index), index);
    for (; loop != 0; loop = code_.tree.loops()[loop].parent)
      by_loop_[code_.tree.loops()[loop].parent].inner.insert(loop);
  }

  std::uint64_t entries_of(std::uint32_t loop) const {
    const std::uint32_t header = code_.tree.loops()[loop].header;
    std::uint64_t entries = 0;
    for (const std::uint32_t before : code_.flow.blocks()[header].predecessors) {
      if (code_.tree.is_forward(before, header))
        entries += code_.executions.threads[code_.flow.blocks()[before].end - 1];
    }
    return entries;
  }

  std::uint64_t count_in(std::uint32_t loop, bool weighs_iterations) const {
    if (!by_loop_.contains(loop)) return 0;
    const Region& region = by_loop_.at(loop);
    std::vector<std::uint32_t> blocks;
    blocks.reserve(region.firsts.size());
    for (const auto& [block, first] : region.firsts) blocks.push_back(block);
    std::uint64_t own = 0, inner = 0, rotated_entries = 0;
    for (const std::uint32_t block : code_.tree.earliest_of(blocks))
      own += code_.executions.threads[region.firsts.at(block)];
    if (weighs_iterations && unrolling_.iterations.contains(loop)) own *= unrolling_.iterations.at(loop);
    bool is_rotated = false;
    for (const std::uint32_t each : region.inner) {
      inner += count_in(each, weighs_iterations);
      if (!code_.tests_at_bottom(line_, each)) continue;
      is_rotated = true;
      rotated_entries = std::max(rotated_entries, entries_of(each));
    }
    // Arithmetic outside a loop that has the line too was hoisted.
    if (!is_rotated) return region.inner.empty() || region.best == Evidence::kEffect ? std::max(own, inner) : inner;
    // A rotated loop has its first test before it, unless that is known to pass.
    const SourceOutline::Loop* source = code_.source_loop_at(line_);
    const bool is_header = source != nullptr && source->line == line_.line && source->tests_first;
    return inner + (region.best == Evidence::kEffect ? own : is_header ? rotated_entries : 0);
  }

  const LineCode& code_;
  const Unrolling& unrolling_;
  FrameLine line_;
  std::map<std::uint32_t, Region> by_loop_;
  std::uint64_t entries_of_inner_loops_ = 0;
};

class FunctionCoverage {
 public:
  FunctionCoverage(Tracefile& tracefile, const LineCode& code) : tracefile_(tracefile), code_(code), unrolling_(code) {}

  void add_lines() {
    for (const auto& [line, code] : code_.lines) {
      const LineCounter counter(code_, unrolling_, line);
      const auto copies = unrolling_.lines.find(line);
      const bool is_copied = copies != unrolling_.lines.end();
      threads_[line] =
          std::max(counter.count(/*weighs_iterations=*/!is_copied), is_copied ? copies->second.threads : 0);
      add_branches(line, is_copied ? copies->second : Unrolling::Copies{.instructions = code.own});
    }
    if (const FrameLine& first = code_.frames.declaration; code_.sources.is_users(first.location()))
      threads_[first] = std::max(threads_[first], code_.executions.threads[0]);
    for (const auto& [line, threads] : threads_) record_of(line).lines[line.line] += threads;
  }

  // An inlined call ran as often as the most frequent of its lines that are in none of its loops, and no more often
  // than the line that calls it.
  void add_functions() {
    const Frames& frames = code_.frames;
    if (code_.sources.is_users(frames.declaration.location()))
      add_function(frames.declaration, code_.function.name, code_.executions.threads[0]);
    for (std::uint32_t frame = 1; frame < frames.all.size(); ++frame) {
      const auto first = threads_.lower_bound({frame}), end = threads_.lower_bound({frame + 1});
      if (first == end) continue;
      const auto call = threads_.find(frames.all[frame].call);
      std::optional<std::uint64_t> calls;
      for (auto each = first; each != end; ++each) {
        if (!is_in_own_loop(each->first)) calls = std::max(calls.value_or(0), each->second);
      }
      FrameLine start = first->first;
      const SourceOutline::Function* source = code_.sources.outline_of(start.file).function_at(start.line);
      const std::string& symbol = frames.all[frame].symbol;
      // A lambda's outline is that of the function around it.
      if (source != nullptr && !symbol.starts_with("_ZZ")) start.line = source->line;
      if (symbol.empty() && source == nullptr) continue;
      const std::uint64_t threads =
          call != threads_.end() ? std::min(calls.value_or(call->second), call->second) : calls.value_or(first->second);
      add_function(start, symbol.empty() ? source->name : symbol, threads);
      if (!threads_.contains(start)) record_of(start).lines[start.line] += threads;
    }
  }

 private:
  FileRecord& record_of(const FrameLine& line) {
    const counts::SourceFile& file = *code_.sources.module().file_of(line.location());
    FileRecord& record = tracefile_[file.path];
    record.exists = file.exists;
    return record;
  }

  bool is_in_own_loop(const FrameLine& line) const {
    const auto call = code_.lines.find(code_.frames.all[line.frame].call);
    if (code_.sources.outline_of(line.file).function_at(line.line) != nullptr)
      return code_.source_loop_at(line) != nullptr;
    return call != code_.lines.end() && std::ranges::any_of(code_.lines.at(line).own, [&](std::uint32_t index) {
             return !std::ranges::binary_search(call->second.instructions, index);
           });
  }

  // Numba's symbols hold hashes, and a number that differs between processes.
  void add_function(const FrameLine& start, const std::string& symbol, std::uint64_t threads) {
    const bool is_python = code_.sources.module().file_of(start.location())->path.ends_with(".py");
    const std::string name = is_python ? symbols::demangled_name(symbol) : symbol;
    FileRecord::Function& function =
        record_of(start).functions.try_emplace(name, FileRecord::Function{start.line}).first->second;
    function.line = std::min(function.line, start.line);
    function.threads += threads;
  }

  void add_branches(const FrameLine& line, const Unrolling::Copies& copies) {
    std::vector<std::uint32_t> branches;
    std::ranges::copy_if(copies.instructions, std::back_inserter(branches), [&](std::uint32_t index) {
      return code_.frames.lines[index] == line && is_conditional_branch(code_.function.body[index]);
    });
    const std::size_t each = branches.size() % copies.number == 0 ? branches.size() / copies.number : branches.size();
    for (std::size_t number = 0; number < branches.size(); ++number) {
      std::vector<std::uint64_t> ways = code_.executions.ways_of(code_.function, branches[number]);
      std::vector<std::uint64_t>& sums = record_of(line).branches[{line.line, number % each}];
      sums.resize(std::max(sums.size(), ways.size()));
      std::ranges::transform(ways, sums, sums.begin(), std::plus());
    }
  }

  Tracefile& tracefile_;
  const LineCode& code_;
  const Unrolling unrolling_;
  std::map<FrameLine, std::uint64_t> threads_;
};

}  // namespace

void add_function(Tracefile& tracefile, const ptx::Function& function, const Executions& executions, Sources& sources) {
  if (function.body.empty()) return;
  const LineCode code(function, executions, sources);
  FunctionCoverage coverage(tracefile, code);
  coverage.add_lines();
  coverage.add_functions();
}

}  // namespace twinwarp::internal::coverage
