// The one order in which a warp runs a function's blocks, and what divergent branches do to its lanes along the way.
//
// Each loop, and the function itself, is a region: an acyclic graph whose nodes are blocks and inner loops. Its nodes
// are in an order that is topological and keeps each node's dominated ones right behind it. So a node that no lane has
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

namespace twinwarp::sim {

struct Region;

struct Node {
  llvm::BasicBlock* block = nullptr;  // For a loop, its header.
  Region* region = nullptr;           // That holds it.
  Region* loop = nullptr;             // That it stands for.
  unsigned position = 0;              // In the whole function's order.
  unsigned end = 0;                   // Of the nodes that it dominates.
  Node* dominator = nullptr;
  std::vector<Node*> dominated;            // Immediately, in order.
  llvm::SmallVector<Node*, 2> successors;  // Maybe the region's own head, or nodes of outer regions.
  bool can_exit = false;                   // Threads can end here.
  bool always_follows = false;             // Every path from its dominator comes here.

  bool has_own_mask = false;  // Its lanes may be fewer than its dominator's.
  bool is_join = false;       // Lanes that arrive together may have come by different edges, or in different rounds.
  bool is_apart = false;      // Other lanes may be waiting for their turn elsewhere in its region.
};

struct Region {
  Node* head = nullptr;
  Node* node = nullptr;      // That stands for it; null for the function.
  bool parts_lanes = false;  // They may leave the loop in different rounds, or by different edges.
  bool loses_lanes = false;  // Some may end, or be split off, while others go on.
};

class Flow {
 public:
  // The function's control flow must be normalised.
  Flow(llvm::Function& function, llvm::LoopInfo& loops);

  const Node& entry() const { return *regions_.front().head; }
  const std::vector<llvm::BasicBlock*>& blocks() const { return order_; }
  const Node& node_of(const llvm::BasicBlock* block) const { return *of_block_.lookup(block); }
  // Where lanes that take an edge wait; null if they just end.
  const Node* target_of(const llvm::BasicBlock* from, const llvm::BasicBlock* to) const { return target(from, to); }

  // Whether all of a strand's lanes that have not ended run this block together.
  bool is_convergent(const llvm::BasicBlock* block) const;

  void mark_divergent(const llvm::BasicBlock* branching);
  // Some of the strand's lanes may be taken from it at the end of this block.
  void mark_splitting(const llvm::BasicBlock* block);

 private:
  Node* target(const llvm::BasicBlock* from, const llvm::BasicBlock* to) const;
  Region* add_region(llvm::Loop* loop);
  void connect(llvm::BasicBlock* block);
  void place(Node& node);
  void follow_parted_lanes(Node& origin);
  void follow_fewer_lanes(Node& origin);

  std::deque<Node> nodes_;
  std::deque<Region> regions_;
  llvm::DenseMap<const llvm::Loop*, Region*> of_loop_;
  llvm::DenseMap<const llvm::BasicBlock*, Node*> of_block_;
  std::vector<llvm::BasicBlock*> order_;
  unsigned positions_ = 0;
};

}  // namespace twinwarp::sim
