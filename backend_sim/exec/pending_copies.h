// A block's asynchronous copies that no thread has waited for yet.
#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "backend_sim/abi/async_calls.h"
#include "backend_sim/observe/block_observer.h"

namespace twinwarp::sim::exec {

// A contiguous part of an asynchronous copy.
struct CopyChunk {
  std::byte* to;
  const std::byte* from;
  std::uint32_t bytes = 0;
  std::uint32_t source_bytes = bytes;  // The remaining bytes repeat `fill`.
  Reduction reduction = Reduction::kNone;
  ElementType type = ElementType::kU8;
  std::array<std::uint64_t, 2> fill = {};
  bool rounds_to_tf32 = false;
  std::uint16_t thread = 0;
  const observe::BlockObservers* observers = nullptr;  // For cp.async: those of the issuing block, if it has any.

  observe::AsyncCopy observed() const { return {to, from, bytes, source_bytes, reduction != Reduction::kNone}; }
  void complete() const {
    if (observers) observers->notify(&observe::BlockObserver::on_copy_complete, thread, observed());
    if (bytes != source_bytes || reduction != Reduction::kNone || rounds_to_tf32) return complete_slowly();
    // Constant sizes let the compiler inline cp.async's copies.
    if (bytes == 16) {
      std::memmove(to, from, 16);
    } else if (bytes == 4) {
      std::memmove(to, from, 4);
    } else {
      complete_slowly();
    }
  }

 private:
  void complete_slowly() const;
};

unsigned bytes_of(ElementType type);

// One thread's cp.async or bulk copies, in issue order.
class CopyQueue {
 public:
  void add(const CopyChunk& chunk) {
    if (issued_ - completed_ == ring_.size()) grow();
    at(issued_++) = {chunk, groups_};
  }
  void commit() { ++groups_; }
  std::uint64_t issued() const { return issued_; }
  void complete_first(std::uint64_t count) {  // Counts from the first copy ever issued.
    while (completed_ < count) at(completed_++).chunk.complete();
  }
  void complete_all_but(std::uint32_t groups) {
    while (completed_ < issued_ && at(completed_).group + groups < groups_) at(completed_++).chunk.complete();
  }

 private:
  struct Entry {
    CopyChunk chunk;
    std::uint64_t group;
  };

  Entry& at(std::uint64_t index) { return ring_[index & (ring_.size() - 1)]; }
  void grow();

  std::vector<Entry> ring_;  // Its size is a power of two.
  std::uint64_t issued_ = 0, completed_ = 0, groups_ = 0;
};

// A complete-tx or an arrival that an mbarrier receives when it is next tested.
struct Transaction {
  MbarrierState* mbarrier;
  const observe::BlockObservers* sender;  // Also identifies the sending block.
  std::uint32_t thread;
  std::uint32_t number;  // Among those of its sender.
  std::vector<CopyChunk> chunks = {};
  std::uint32_t bytes = 0;
  bool is_arrival = false;
  std::uint64_t copies = 0;  // For an arrival: the number of copies that the thread had issued.

  observe::Completion completion() const { return {.mbarrier = mbarrier, .transaction = number}; }
  void complete();
};

class PendingCopies {
 public:
  explicit PendingCopies(std::uint32_t threads) : threads_(threads), queues_(2 * threads) {}

  CopyQueue& queue(std::uint32_t thread, CopyGroup kind) {
    return queues_[static_cast<unsigned>(kind) * threads_ + thread];
  }
  // Pending operations on this block's mbarriers.
  std::vector<Transaction>& transactions() { return transactions_; }

  std::uint32_t count_transaction() { return transactions_sent_++; }

  void complete_queues();
  void complete_from(const observe::BlockObservers* sender);

 private:
  std::uint32_t threads_;
  std::uint32_t transactions_sent_ = 0;
  std::vector<CopyQueue> queues_;
  std::vector<Transaction> transactions_;
};

}  // namespace twinwarp::sim::exec
