// A function's instructions, sorted by the source lines that they stand for.
#pragma once

#include "core/coverage/executions.h"
#include "core/coverage/frames.h"
#include "core/coverage/loop_tree.h"

namespace twinwarp::internal::coverage {

// How well an instruction's place shows where its line runs. A compiler moves a copy anywhere, arithmetic out of a
// branch or a loop, and an effect hardly at all.
enum class Evidence { kCopy, kArithmetic, kEffect };

Evidence evidence_of(const ptx::Instruction& instruction);

class LineCode {
 public:
  struct Line {
    // With those of the calls that were inlined there, but not the loops of those calls.
    std::vector<std::uint32_t> instructions;
    // Those for which it is the user's innermost line.
    std::vector<std::uint32_t> own;
    std::vector<std::uint32_t> inner_loops;  // The loops that were left out.
  };

  // `function` must have a body.
  LineCode(const ptx::Function& function, const Executions& executions, Sources& sources);
  LineCode(const LineCode&) = delete;

  std::uint32_t loop_of(std::uint32_t instruction) const { return tree.loop_of(flow.block_of(instruction)); }
  const SourceOutline::Loop* source_loop_at(const FrameLine& line) const {
    return sources.outline_of(line.file).loop_at(line.line);
  }
  // The number of loops around the line and the calls that lead to it, if all of their sources are known.
  std::optional<unsigned> source_depth_of(const FrameLine& line) const;
  // Whether the line decides, at the end of an iteration, if there is another.
  bool tests_at_bottom(const FrameLine& line, std::uint32_t loop) const;
  // The instruction that does so, if any.
  std::optional<std::uint32_t> bottom_test_of(std::uint32_t loop) const;

  const ptx::Function& function;
  const Executions& executions;
  Sources& sources;
  const bool is_optimized;
  const ptx::DataFlow flow;
  const Frames frames;
  const LoopTree tree;
  std::map<FrameLine, Line> lines;  // Only the user's.

 private:
  bool is_in_source(const LoopTree::Loop& loop) const;
  std::uint32_t frame_of(const LoopTree::Loop& loop) const;
};

}  // namespace twinwarp::internal::coverage
