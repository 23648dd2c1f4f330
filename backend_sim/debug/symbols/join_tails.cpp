#include "backend_sim/debug/symbols/join_tails.h"

#include "ptx/analysis/data_flow.h"

namespace twinwarp::sim::debug {
namespace {

using Blocks = std::vector<ptx::DataFlow::Block>;

// For each block, the edges into it that close no loop.
std::vector<unsigned> count_forward_edges(const Blocks& blocks) {
  enum class Visit : std::uint8_t { kNew, kOpen, kDone };
  std::vector<Visit> visits(blocks.size());
  std::vector<unsigned> edges(blocks.size());
  for (std::vector<std::pair<std::uint32_t, std::size_t>> path = {{0, 0}}; !path.empty();) {
    auto& [block, next] = path.back();
    visits[block] = next < blocks[block].successors.size() ? Visit::kOpen : Visit::kDone;
    if (visits[block] == Visit::kDone) {
      path.pop_back();
      continue;
    }
    const std::uint32_t successor = blocks[block].successors[next++];
    if (visits[successor] != Visit::kOpen) ++edges[successor];
    if (visits[successor] == Visit::kNew) path.emplace_back(successor, 0);
  }
  return edges;
}

}  // namespace

std::vector<bool> find_join_tails(const ptx::Function& function) {
  const ptx::DataFlow flow(function);
  const Blocks& blocks = flow.blocks();
  std::vector<bool> is_in_tail(function.body.size());
  if (blocks.empty()) return is_in_tail;
  const std::vector<unsigned> edges = count_forward_edges(blocks);
  const auto line_at = [&](std::uint32_t index) {
    return std::pair(function.body[index].source.file, function.body[index].source.line);
  };
  for (const ptx::DataFlow::Block& block : blocks) {
    if (block.successors.size() != 1 || edges[block.successors[0]] < 2) continue;
    const ptx::DataFlow::Block& join = blocks[block.successors[0]];
    std::uint32_t first = join.begin;
    while (first < join.end && line_at(first).second == 0) ++first;
    if (first == join.end) continue;
    std::uint32_t start = block.end;
    while (start > block.begin && line_at(start - 1) == line_at(first)) --start;
    // A whole block of that line is one side of an expression such as `a ? b : c`, unless it only jumps.
    if (start > block.begin || block.end - start == 1)
      std::fill(is_in_tail.begin() + start, is_in_tail.begin() + block.end, true);
  }
  return is_in_tail;
}

}  // namespace twinwarp::sim::debug
