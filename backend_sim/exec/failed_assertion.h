#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "twinwarp/error.h"

namespace twinwarp::sim::exec {

// A grid's first failed assertion. On a GPU, concurrent threads report theirs before the launch ends. So each block
// here continues to its next wait, and some further blocks run.
class FailedAssertion {
 public:
  // Returns true for the first failure.
  bool note(Error error) {
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = std::move(error);
    return !has_failed_.exchange(true);
  }

  explicit operator bool() const { return has_failed_.load(std::memory_order_acquire); }
  const Error& error() const { return *error_; }  // NOLINT(bugprone-unchecked-optional-access)

  // Returns the number of blocks that have ended since the failure.
  std::uint32_t count_block() { return ++later_blocks_; }

 private:
  std::mutex mutex_;
  std::optional<Error> error_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<std::uint32_t> later_blocks_ = 0;
};

}  // namespace twinwarp::sim::exec
