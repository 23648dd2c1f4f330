// A block's asynchronous copies that nobody has waited for yet.
#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "backend_sim/abi/async_calls.h"

namespace twinwarp::sim {

namespace check {
struct Knowledge;
}

// A run of bytes on its way.
struct Piece {
  std::byte* to;
  const std::byte* from;
  std::uint32_t bytes = 0;
  std::uint32_t source_bytes = bytes;  // The rest is `fill`, over and over.
  Reduction reduction = Reduction::kNone;
  ElementType type = ElementType::kU8;
  std::array<std::uint64_t, 2> fill = {};
  bool rounds_to_tf32 = false;
  std::uint16_t thread = 0;
  check::BlockChecks* checks = nullptr;  // Of the block that issued it.

  void issue_checked() const;
  void land() const {
    if (checks) land_checked();
    if (bytes != source_bytes || reduction != Reduction::kNone || rounds_to_tf32) return land_any();
    // The sizes of cp.async need no call.
    if (bytes == 16) {
      std::memmove(to, from, 16);
    } else if (bytes == 4) {
      std::memmove(to, from, 4);
    } else {
      land_any();
    }
  }

 private:
  void land_any() const;
  void land_checked() const;
};

inline Piece issued(const BlockContext* block, std::uint32_t thread, Piece piece) {
  piece.thread = thread;
  piece.checks = block->checks;
  if (piece.checks) piece.issue_checked();
  return piece;
}

unsigned bytes_of(ElementType type);

// One thread's copies of one kind, in the order of their issue.
class CopyQueue {
 public:
  void add(const Piece& piece) {
    if (issued_ - landed_ == ring_.size()) grow();
    at(issued_++) = {piece, groups_};
  }
  void commit() { ++groups_; }
  std::uint64_t issued() const { return issued_; }
  void land_first(std::uint64_t count) {  // Of all that were ever issued.
    while (landed_ < count) at(landed_++).piece.land();
  }
  void land_all_but(std::uint32_t groups) {
    while (landed_ < issued_ && at(landed_).group + groups < groups_) at(landed_++).piece.land();
  }

 private:
  struct Entry {
    Piece piece;
    std::uint64_t group;
  };

  Entry& at(std::uint64_t index) { return ring_[index & (ring_.size() - 1)]; }
  void grow();

  std::vector<Entry> ring_;  // Its size is a power of two.
  std::uint64_t issued_ = 0, landed_ = 0, groups_ = 0;
};

// What an mbarrier is told when it is next tested: that bytes have come, or that a thread's copies have.
struct Delivery {
  MbarrierState* mbarrier;
  const BlockContext* sender;
  std::uint32_t thread;
  std::vector<Piece> pieces = {};
  std::uint32_t bytes = 0;
  bool is_arrival = false;
  std::uint64_t copies = 0;  // Of an arrival: how many the thread had issued.

  check::Knowledge* arrived = nullptr;  // In a checked kernel: what the mbarrier has been told.

  void land();
};

class InFlight {
 public:
  explicit InFlight(std::uint32_t threads) : threads_(threads), queues_(2 * threads) {}

  CopyQueue& queue(std::uint32_t thread, CopyGroup kind) {
    return queues_[static_cast<unsigned>(kind) * threads_ + thread];
  }
  // To this block's mbarriers.
  std::vector<Delivery>& deliveries() { return deliveries_; }

  void land_queues();
  void land_from(const BlockContext* sender);

 private:
  std::uint32_t threads_;
  std::vector<CopyQueue> queues_;
  std::vector<Delivery> deliveries_;
};

// The host's pointer to `bytes` from an address that is a multiple of 16. Fails as `resolve` does.
std::byte* resolve_range(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                         std::uint32_t bytes);

// A new, empty delivery to the mbarrier, which must lie in the same block as the shared address `to`.
Delivery& deliver(const BlockContext* block, std::uint32_t thread, std::uint64_t mbarrier, std::uint64_t to);

// The same shared address in another block of the cluster.
std::uint64_t in_rank(const BlockContext* block, std::uint64_t address, std::uint32_t rank);

// Calls `visit` with the destination and the mbarrier in each block that a load goes to.
void for_each_receiver(const BlockContext* block, std::uint32_t ranks, std::uint64_t to, std::uint64_t mbarrier,
                       const auto& visit) {
  if (ranks == kNoMulticast) return visit(to, mbarrier);
  for (std::uint32_t rank = 0; ranks >> rank != 0; ++rank) {
    if ((ranks >> rank & 1) != 0) visit(in_rank(block, to, rank), in_rank(block, mbarrier, rank));
  }
}

}  // namespace twinwarp::sim
