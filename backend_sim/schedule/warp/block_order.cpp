#include "backend_sim/schedule/warp/block_order.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <map>

#include "backend_sim/schedule/waits.h"

namespace twinwarp::sim::schedule::warp {
namespace {

using BlockSet = llvm::DenseSet<const llvm::BasicBlock*>;

bool only_returns(const llvm::BasicBlock& block) {
  return !block.isEntryBlock() && llvm::isa<llvm::ReturnInst, llvm::UnreachableInst>(block.front());
}

// Whether the edge stays within one iteration of `from`'s region.
bool goes_forward(const Node& from, const Node& to) { return to.region == from.region && &to != from.region->head; }

bool dominates(const Node& a, const Node& b) { return a.position <= b.position && b.position < a.end; }

BlockSet blocks_that_can_wait(llvm::Function& function) {
  BlockSet found;
  std::vector<const llvm::BasicBlock*> pending;
  for (const llvm::BasicBlock& block : function) {
    if (llvm::any_of(block, is_wait)) pending.push_back(&block);
  }
  while (!pending.empty()) {
    const llvm::BasicBlock* block = pending.back();
    pending.pop_back();
    if (found.insert(block).second) llvm::append_range(pending, llvm::predecessors(block));
  }
  return found;
}

// Paths that exit without waiting come first, so that their lanes are gone when the others reach a barrier.
std::vector<Node*> in_topological_order(Region& region, const BlockSet& can_wait) {
  std::vector<Node*> order;
  llvm::DenseSet<Node*> seen;
  std::vector<std::pair<Node*, bool>> stack = {{region.head, false}};
  while (!stack.empty()) {
    const auto [node, is_done] = stack.back();
    stack.pop_back();
    if (is_done) order.push_back(node);
    if (is_done || !seen.insert(node).second) continue;
    stack.emplace_back(node, true);
    for (const bool waiting : {false, true}) {
      for (Node* next : node->successors) {
        if (goes_forward(*node, *next) && can_wait.contains(next->block) == waiting) stack.emplace_back(next, false);
      }
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

// Taking a node's latest predecessor first walks each stretch of the tree once, however many edges end at the node.
void find_dominators(const std::vector<Node*>& order) {
  llvm::DenseMap<const Node*, unsigned> rank;
  llvm::DenseMap<const Node*, llvm::SmallVector<Node*, 2>> predecessors;
  for (Node* node : order) {
    const unsigned next_rank = rank.size();
    rank[node] = next_rank;
    for (Node* other : llvm::reverse(predecessors[node])) {
      Node*& common = node->dominator;
      if (common == nullptr) common = other;
      while (common != other) {
        Node*& later = rank[common] > rank[other] ? common : other;
        later = later->dominator;
      }
    }
    if (node->dominator) node->dominator->dominated.push_back(node);
    for (Node* next : node->successors) {
      if (goes_forward(*node, *next)) predecessors[next].push_back(node);
    }
  }
}

// Sets `always_follows`. Returns the furthest position that lanes can reach from the node, or from one that it
// dominates.
unsigned find_certain_followers(Node& node) {
  constexpr unsigned kOutside = ~0U;
  unsigned furthest = node.can_exit ? kOutside : 0;
  for (const Node* next : node.successors) {
    furthest = std::max(furthest, goes_forward(node, *next) ? next->position : kOutside);
  }
  for (Node* follower : node.dominated) {
    follower->always_follows = furthest == follower->position;
    furthest = std::max(furthest, find_certain_followers(*follower));
  }
  return furthest;
}

// The nodes at which lanes from one origin may be waiting, each with the last node that all of those lanes passed
// through.
class Frontier {
 public:
  explicit Frontier(Node& origin) : origin_(origin) {
    for (Node* next : origin.successors) add(*next, next);
  }

  std::size_t size() const { return inside_.size() + outside_.size(); }
  bool has_inside() const { return !inside_.empty(); }

  // Removes the first node, and returns it with the last node that all of its lanes passed through.
  std::pair<Node*, Node*> pop() {
    const auto first = inside_.begin()->second;
    inside_.erase(inside_.begin());
    return first;
  }

  // Returns whether other lanes have reached the node by another path.
  bool add(Node& node, Node* through) {
    if (!goes_forward(origin_, node)) {
      outside_.insert(&node);
      return false;
    }
    Node*& known = inside_.try_emplace(node.position, &node, through).first->second.second;
    if (known == through) return false;
    known = &node;
    return true;
  }

 private:
  Node& origin_;
  std::map<unsigned, std::pair<Node*, Node*>> inside_;
  llvm::DenseSet<Node*> outside_;
};

}  // namespace

BlockOrder::BlockOrder(llvm::Function& function, llvm::LoopInfo& loops) {
  add_region(nullptr);
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) add_region(loop);
  for (llvm::BasicBlock& block : function) {
    if (only_returns(block)) continue;
    Region* region = of_loop_[loops.getLoopFor(&block)];
    Node& node = nodes_.emplace_back(Node{.block = &block, .region = region});
    of_block_[&block] = &node;
    if (block.isEntryBlock() || loops.isLoopHeader(&block)) region->head = &node;
  }
  for (llvm::BasicBlock& block : function) {
    if (!only_returns(block)) connect(&block);
  }
  const BlockSet can_wait = blocks_that_can_wait(function);
  for (Region& region : regions_) find_dominators(in_topological_order(region, can_wait));
  place(*regions_.front().head);
  for (Region& region : regions_) find_certain_followers(*region.head);
}

Region* BlockOrder::add_region(llvm::Loop* loop) {
  Region& region = regions_.emplace_back();
  if (loop) {
    region.node = &nodes_.emplace_back(
        Node{.block = loop->getHeader(), .region = of_loop_[loop->getParentLoop()], .loop = &region});
  }
  return of_loop_[loop] = &region;
}

Node* BlockOrder::target(const llvm::BasicBlock* from, const llvm::BasicBlock* to) const {
  Node* node = of_block_.lookup(to);
  if (!node || node != node->region->head) return node;
  for (const Node* holder = of_block_.lookup(from); holder; holder = holder->region->node) {
    if (holder->region == node->region) return node;
  }
  return node->region->node;
}

// An edge that leaves loops is also an edge of each node that stands for one of them.
void BlockOrder::connect(llvm::BasicBlock* block) {
  const auto add_edge = [&](Node* to) {
    for (Node* from = of_block_[block]; from; from = from->region->node) {
      if (!to) from->can_exit = true;
      if (to && !llvm::is_contained(from->successors, to)) from->successors.push_back(to);
      if (to && to->region == from->region) break;
    }
  };
  if (llvm::succ_empty(block)) add_edge(nullptr);
  for (llvm::BasicBlock* next : llvm::successors(block)) add_edge(target(block, next));
}

void BlockOrder::place(Node& node) {
  node.position = positions_++;
  if (node.loop) {
    place(*node.loop->head);
  } else {
    order_.push_back(node.block);
  }
  for (Node* next : node.dominated) place(*next);
  node.end = positions_;
}

bool BlockOrder::is_convergent(const llvm::BasicBlock* block) const {
  for (const Node* node = &node_of(block); node; node = node->region->node) {
    if (node->is_divergent || node->region->is_divergent) return false;
  }
  return true;
}

void BlockOrder::mark_divergent(const llvm::BasicBlock* branching) { propagate_divergence(*of_block_[branching]); }

void BlockOrder::mark_splitting(const llvm::BasicBlock* block) { propagate_lane_loss(*of_block_[block]); }

// Follows the lanes that take different edges out of `origin`, until those that have not exited reconverge.
void BlockOrder::propagate_divergence(Node& origin) {
  Frontier frontier(origin);
  bool some_end = origin.can_exit;
  while (frontier.size() > 1 && frontier.has_inside()) {
    const auto [node, through] = frontier.pop();
    node->is_divergent = true;
    node->has_own_mask |= dominates(*node->dominator, origin);
    some_end |= node->can_exit;
    for (Node* next : node->successors) next->is_join |= frontier.add(*next, through);
  }
  if (some_end) propagate_lane_loss(origin);

  Region& region = *origin.region;
  if (frontier.size() <= 1 || region.is_divergent) return;
  region.is_divergent = true;
  region.head->has_own_mask = true;
  for (Node* exit : region.node->successors) exit->is_join = true;
  propagate_divergence(*region.node);
}

// No node after `origin` can reuse a mask from before it.
void BlockOrder::propagate_lane_loss(Node& origin) {
  for (Node* holder = &origin; holder; holder = holder->dominator) {
    for (Node* next : holder->dominated) next->has_own_mask |= next->position > origin.position;
  }
  Region& region = *origin.region;
  if (!region.node || region.may_lose_lanes) return;
  region.may_lose_lanes = true;
  region.head->has_own_mask = true;
  propagate_lane_loss(*region.node);
}

}  // namespace twinwarp::sim::schedule::warp
