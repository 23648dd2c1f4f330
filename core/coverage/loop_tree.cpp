#include "core/coverage/loop_tree.h"

#include <algorithm>
#include <set>

namespace twinwarp::internal::coverage {
namespace {

constexpr std::uint32_t kUnreachable = ~0U;

}  // namespace

LoopTree::LoopTree(const ptx::DataFlow& flow, const std::function<bool(const Loop&)>& is_wanted)
    : blocks_(flow.blocks()), rank_(blocks_.size(), kUnreachable), loops_(1), loop_of_(blocks_.size()) {
  sort_blocks();
  for (const std::uint32_t header : order_) {
    Loop loop = loop_at(header);
    if (loop.latches.empty() || !is_wanted(loop)) continue;
    loop.parent = loop_of_[header];
    loop.depth = loops_[loop.parent].depth + 1;
    for (const std::uint32_t block : loop.blocks) loop_of_[block] = loops_.size();
    loops_.push_back(std::move(loop));
  }
}

void LoopTree::sort_blocks() {
  std::vector<bool> is_seen(blocks_.size());
  std::vector<std::pair<std::uint32_t, bool>> stack;
  if (!blocks_.empty()) stack.emplace_back(0, false);
  while (!stack.empty()) {
    const auto [block, is_finished] = stack.back();
    stack.pop_back();
    if (is_finished) order_.push_back(block);
    if (is_seen[block]) continue;
    is_seen[block] = true;
    stack.emplace_back(block, true);
    for (const std::uint32_t next : blocks_[block].successors) stack.emplace_back(next, false);
  }
  std::ranges::reverse(order_);
  for (std::uint32_t rank = 0; rank < order_.size(); ++rank) rank_[order_[rank]] = rank;
}

// The walk back from the latches stops at the header's rank, so an irreducible loop is bounded too.
LoopTree::Loop LoopTree::loop_at(std::uint32_t header) const {
  const auto may_be_inside = [&](std::uint32_t block) {
    return rank_[block] >= rank_[header] && rank_[block] != kUnreachable;
  };
  Loop loop{.header = header};
  std::ranges::copy_if(blocks_[header].predecessors, std::back_inserter(loop.latches), may_be_inside);
  std::set<std::uint32_t> inside = {header};
  for (std::vector<std::uint32_t> pending = loop.latches; !pending.empty();) {
    const std::uint32_t block = pending.back();
    pending.pop_back();
    if (inside.insert(block).second)
      std::ranges::copy_if(blocks_[block].predecessors, std::back_inserter(pending), may_be_inside);
  }
  loop.blocks.assign(inside.begin(), inside.end());
  return loop;
}

std::vector<std::uint32_t> LoopTree::earliest_of(std::vector<std::uint32_t> blocks) const {
  std::erase_if(blocks, [&](std::uint32_t block) { return rank_[block] == kUnreachable; });
  if (blocks.size() <= 1) return blocks;
  const auto [low, high] = std::ranges::minmax(blocks, {}, [&](std::uint32_t block) { return rank_[block]; });
  const std::uint32_t first = rank_[low], last = rank_[high];
  std::vector<bool> is_given(last - first + 1), is_led_to(last - first + 1);
  for (const std::uint32_t block : blocks) is_given[rank_[block] - first] = true;
  for (std::uint32_t rank = first; rank < last; ++rank) {
    if (!is_given[rank - first] && !is_led_to[rank - first]) continue;
    for (const std::uint32_t next : blocks_[order_[rank]].successors) {
      if (rank_[next] > rank && rank_[next] <= last) is_led_to[rank_[next] - first] = true;
    }
  }
  std::erase_if(blocks, [&](std::uint32_t block) { return is_led_to[rank_[block] - first]; });
  return blocks;
}

}  // namespace twinwarp::internal::coverage
