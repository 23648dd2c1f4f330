// The order in which a strand runs a function's basic blocks, and the effect of divergent branches on its lanes.
//
// Each loop, and the function itself, is a region: an acyclic graph whose nodes are blocks and inner loops. Its nodes
// are in an order that is topological and keeps each node's dominated nodes right after it. So a node that no lane has
// reached is skipped with all that it dominates, and every definition still dominates its uses.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <deque>
#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class Loop;
class LoopInfo;
}  // namespace llvm

namespace twinwarp::sim::schedule::warp {

struct Region;

struct Node {
  llvm::BasicBlock* block = nullptr;  // For a loop, its header.
  Region* region = nullptr;           // The region that contains the node.
  Region* loop = nullptr;             // The loop that the node represents, if any.
  unsigned position = 0;              // In the whole function's order.
  unsigned end = 0;                   // The position after the last node that it dominates.
  Node* dominator = nullptr;
  std::vector<Node*> dominated;            // Its children in the dominator tree, in order.
  llvm::SmallVector<Node*, 2> successors;  // May include the region's own head, and nodes of outer regions.
  bool can_exit = false;                   // Threads can exit here.
  bool always_follows = false;             // Every path from its dominator comes here.

  bool has_own_mask = false;  // Its lanes may be fewer than its dominator's.
  bool is_join = false;       // Its lanes may have arrived by different edges, or in different iterations.
  bool is_divergent = false;  // Other lanes may be waiting for their turn elsewhere in its region.
};

struct Region {
  Node* head = nullptr;
  Node* node = nullptr;         // The node that represents the loop. Null for the function.
  bool is_divergent = false;    // Lanes may leave the loop in different iterations, or by different edges.
  bool may_lose_lanes = false;  // Some lanes may exit, or be split off, while others continue.
};

class BlockOrder {
 public:
  // The function's control flow must be normalised.
  BlockOrder(llvm::Function& function, llvm::LoopInfo& loops);

  const Node& entry() const { return *regions_.front().head; }
  const std::vector<llvm::BasicBlock*>& blocks() const { return order_; }
  const Node& node_of(const llvm::BasicBlock* block) const { return *of_block_.lookup(block); }
  // The node at which lanes that take the edge wait. Null if they exit.
  const Node* target_of(const llvm::BasicBlock* from, const llvm::BasicBlock* to) const { return target(from, to); }

  // Whether all of a strand's live lanes run this block together.
  bool is_convergent(const llvm::BasicBlock* block) const;

  void mark_divergent(const llvm::BasicBlock* branching);
  // Records that some lanes may be split off the strand at the end of this block.
  void mark_splitting(const llvm::BasicBlock* block);

 private:
  Node* target(const llvm::BasicBlock* from, const llvm::BasicBlock* to) const;
  Region* add_region(llvm::Loop* loop);
  void connect(llvm::BasicBlock* block);
  void place(Node& node);
  void propagate_divergence(Node& origin);
  void propagate_lane_loss(Node& origin);

  std::deque<Node> nodes_;
  std::deque<Region> regions_;
  llvm::DenseMap<const llvm::Loop*, Region*> of_loop_;
  llvm::DenseMap<const llvm::BasicBlock*, Node*> of_block_;
  std::vector<llvm::BasicBlock*> order_;
  unsigned positions_ = 0;
};

}  // namespace twinwarp::sim::schedule::warp
