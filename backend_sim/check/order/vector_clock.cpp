// A Patricia tree, by the agent's bits from the top.
#include "backend_sim/check/order/vector_clock.h"

#include <array>
#include <bit>
#include <vector>

namespace twinwarp::sim::check {

using Tree = std::shared_ptr<const VectorClock::Node>;

struct VectorClock::Node {
  bool holds(std::uint64_t agent) const { return ((agent ^ prefix) & ~(bit | (bit - 1))) == 0; }  // For a branch node.

  std::uint64_t prefix;  // A leaf's agent; for a branch, any below it.
  std::uint64_t bit;     // The bit that separates the children, or 0 in a leaf.
  std::uint64_t time;
  std::array<Tree, 2> sides;
};

namespace {

// Successive threads join almost the same two clocks, so the joins of subtrees are memoised.
struct Memo {
  Tree a, b, joined;
};
constexpr std::size_t kMemos = 1 << 12;

Tree join_trees(const Tree& a, const Tree& b, Memo* memos);

Tree branch(std::uint64_t bit, const Tree& zero, const Tree& one) {
  return std::make_shared<VectorClock::Node>(VectorClock::Node{zero->prefix, bit, 0, {zero, one}});
}

Tree join_branches(const Tree& a, const Tree& b, Memo* memos) {
  const std::size_t slot =
      (std::bit_cast<std::size_t>(a.get()) * 31 + std::bit_cast<std::size_t>(b.get())) / 16 % kMemos;
  if (memos[slot].a == a && memos[slot].b == b) return memos[slot].joined;
  const std::array sides = {join_trees(a->sides[0], b->sides[0], memos), join_trees(a->sides[1], b->sides[1], memos)};
  Tree joined = sides == b->sides ? b : sides == a->sides ? a : branch(a->bit, sides[0], sides[1]);
  memos[slot] = {a, b, joined};
  return joined;
}

Tree join_trees(const Tree& a, const Tree& b, Memo* memos) {
  if (a == b) return a;
  if (a->bit < b->bit) return join_trees(b, a, memos);
  if (a->bit == 0 && a->prefix == b->prefix) return a->time > b->time ? a : b;
  if (a->bit == 0 || !a->holds(b->prefix)) {
    const std::uint64_t bit = std::bit_floor(a->prefix ^ b->prefix);
    return (a->prefix & bit) == 0 ? branch(bit, a, b) : branch(bit, b, a);
  }
  if (a->bit == b->bit) return join_branches(a, b, memos);
  std::array sides = a->sides;
  Tree& side = sides[(b->prefix & a->bit) != 0];
  side = join_trees(side, b, memos);
  return sides == a->sides ? a : branch(a->bit, sides[0], sides[1]);
}

}  // namespace

VectorClock::VectorClock(std::uint64_t agent, std::uint64_t time)
    : root_(std::make_shared<Node>(Node{agent, 0, time})) {}

std::uint64_t VectorClock::operator[](std::uint64_t agent) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->sides[(agent & node->bit) != 0].get();
  return node != nullptr && node->prefix == agent ? node->time : 0;
}

void VectorClock::join(const VectorClock& other) {
  thread_local std::vector<Memo> memos;
  if (memos.empty()) memos.resize(kMemos);
  root_ = join_trees(root_, other.root_, memos.data());
}

}  // namespace twinwarp::sim::check
