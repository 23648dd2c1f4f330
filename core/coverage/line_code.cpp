#include "core/coverage/line_code.h"

#include <algorithm>

#include "ptx/counting/instruction_kinds.h"
#include "ptx/counting/layout.h"

namespace twinwarp::internal::coverage {

Evidence evidence_of(const ptx::Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  const bool moves_parameter =
      (opcode == "ld" || opcode == "st") && class_of(instruction) == ptx::InstructionClass::kMove;
  if (moves_parameter || opcode == "mov" || opcode == "cvta" || (opcode == "bra" && !instruction.guard))
    return Evidence::kCopy;
  return is_pure(instruction) ? Evidence::kArithmetic : Evidence::kEffect;
}

LineCode::LineCode(const ptx::Function& function, const Executions& executions, Sources& sources)
    : function(function),
      executions(executions),
      sources(sources),
      is_optimized(!sources.module().ptx().debug && function.optimization != ptx::kUnoptimized),
      flow(function),
      frames(function, is_optimized, sources),
      tree(flow, [this](const LoopTree::Loop& loop) { return is_in_source(loop); }) {
  std::vector<std::uint32_t> loop_frames;
  for (const LoopTree::Loop& loop : tree.loops()) loop_frames.push_back(frame_of(loop));
  for (std::uint32_t index = 0; index < function.body.size(); ++index) {
    if (frames.lines[index].line == 0) continue;
    bool is_innermost = true;
    std::uint32_t callee = 0;
    for (const FrameLine& at : frames.chain_of(frames.lines[index])) {
      if (sources.is_users(at.location())) {
        std::uint32_t left_out = 0;
        for (std::uint32_t loop = loop_of(index); callee != 0 && frames.is_within(loop_frames[loop], callee);
             loop = tree.loops()[loop].parent)
          left_out = loop;
        Line& line = lines[at];
        if (left_out == 0) line.instructions.push_back(index);
        if (left_out == 0 && is_innermost) line.own.push_back(index);
        if (left_out != 0 && std::ranges::count(line.inner_loops, left_out) == 0) line.inner_loops.push_back(left_out);
        is_innermost = false;
      }
      callee = at.frame;
    }
  }
}

// The math library is inlined with its caller's line, and so are the loops that copy a struct.
bool LineCode::is_in_source(const LoopTree::Loop& loop) const {
  std::optional<FrameLine> only;
  for (const std::uint32_t block : loop.blocks) {
    for (std::uint32_t index = flow.blocks()[block].begin; index < flow.blocks()[block].end; ++index) {
      const FrameLine& line = frames.lines[index];
      if (line.line != 0 && only.value_or(line) != line) return true;
      if (line.line != 0) only = line;
    }
  }
  if (!only) return false;
  const SourceOutline& outline = sources.outline_of(only->file);
  if (outline.function_at(only->line) == nullptr) return !is_optimized;
  const SourceOutline::Loop* around = outline.loop_at(only->line);
  if (around != nullptr && around->line == only->line) return true;
  // An optimised loop may have no code left on the line of its header. Then it has the only back edge around.
  return around != nullptr && is_optimized && !std::ranges::any_of(frames.lines, [&](const FrameLine& other) {
           return other == FrameLine{only->frame, only->file, around->line};
         });
}

// The innermost frame that has all of the loop's exits and back edges.
std::uint32_t LineCode::frame_of(const LoopTree::Loop& loop) const {
  std::optional<std::uint32_t> common;
  for (const std::uint32_t block : loop.blocks) {
    const FrameLine& line = frames.lines[flow.blocks()[block].end - 1];
    const bool decides = std::ranges::any_of(flow.blocks()[block].successors, [&](std::uint32_t next) {
      return next == loop.header || !std::ranges::binary_search(loop.blocks, next);
    });
    if (!decides || line.line == 0) continue;
    common = common.value_or(line.frame);
    while (!frames.is_within(line.frame, *common)) common = frames.all[*common].call.frame;
  }
  return common.value_or(0);
}

std::optional<unsigned> LineCode::source_depth_of(const FrameLine& line) const {
  unsigned depth = 0;
  for (const FrameLine& at : frames.chain_of(line)) {
    if (sources.outline_of(at.file).function_at(at.line) == nullptr) return std::nullopt;
    if (const SourceOutline::Loop* loop = source_loop_at(at)) depth += loop->depth;
  }
  return depth;
}

std::optional<std::uint32_t> LineCode::bottom_test_of(std::uint32_t loop) const {
  if (!is_optimized) return std::nullopt;
  for (const std::uint32_t latch : tree.loops()[loop].latches) {
    const ptx::DataFlow::Block* block = &flow.blocks()[latch];
    if (block->begin + 1 == block->end && !function.body[block->begin].guard && block->predecessors.size() == 1)
      block = &flow.blocks()[block->predecessors[0]];
    if (is_conditional_branch(function.body[block->end - 1])) return block->end - 1;
  }
  return std::nullopt;
}

bool LineCode::tests_at_bottom(const FrameLine& line, std::uint32_t loop) const {
  const std::optional<std::uint32_t> test = bottom_test_of(loop);
  return test && frames.lines[*test] == line;
}

}  // namespace twinwarp::internal::coverage
