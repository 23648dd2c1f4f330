// The pieces that a program's own pool cuts from its allocations, such as PyTorch's tensors. A pool reuses a piece
// while work on it is still queued, so each task sees the pieces as they were when it was submitted.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "backend_sim/check/order/timeline.h"

namespace twinwarp::sim::check {

struct Piece {
  bool holds(Address address, std::uint64_t count) const {
    return address - start < bytes && count <= bytes - (address - start);
  }

  Address start;
  std::uint64_t bytes;
  backend::HostStack allocated;
  std::uint64_t born;  // The first task that sees it, as Task::sequence.
  std::optional<backend::HostStack> freed;
};

// Thread-safe.
class Pieces {
 public:
  // Replaces any piece that it overlaps.
  void add(Piece piece);
  // Ends the pieces that overlap the range, for the tasks from `now` on.
  void remove(Address start, std::uint64_t bytes, std::uint64_t now);

  // Marks the piece that starts there as freed, for the tasks from `now` on.
  void free(Address start, backend::HostStack stack, std::uint64_t now);

  bool is_used() const { return is_used_; }
  // Returns the piece that holds the address, or null.
  std::shared_ptr<const Piece> find(Address address, const Task& task);

 private:
  struct Ended {
    std::shared_ptr<const Piece> piece;
    std::uint64_t at;
  };

  void remove_locked(Address start, std::uint64_t bytes, std::uint64_t now);

  std::mutex mutex_;
  std::map<Address, std::shared_ptr<const Piece>> live_;
  std::deque<Ended> ended_;  // Oldest first.
  std::atomic<bool> is_used_ = false;
};

// "the 400 bytes at 0x7f00"
std::string name_of(const Piece& piece);

}  // namespace twinwarp::sim::check
