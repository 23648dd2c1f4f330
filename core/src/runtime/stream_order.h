#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "backend/backend.h"

namespace twinwarp::internal {

// CUDA's rules for the legacy default stream, on a backend whose streams are independent. Work is put between a
// `before` and an `after`. One side waits for the other, by an event, only if the other has had work since the last
// time, so a program that keeps to one side pays for a counter and no more.
class StreamOrder {
 public:
  // What is kept for each blocking stream.
  struct Member {
    Member(backend::Stream* stream, std::unique_ptr<backend::Event> event) : stream(stream), event(std::move(event)) {}

    backend::Stream* stream;
    std::unique_ptr<backend::Event> event;
    std::atomic<bool> has_new_work = false;
    std::atomic<std::uint64_t> default_work_awaited = 0;
  };

  explicit StreamOrder(backend::Backend& backend);

  backend::Stream& default_stream() const { return *default_stream_; }

  void join(Member& member);
  // The default stream still waits for the work that the member leaves behind.
  void leave(Member& member) noexcept;

  void before_default();
  void after_default() { ++default_work_; }
  void before(Member& member);
  void after(Member& member);

  // Whether the default stream, and all that its next work would wait for, is done.
  bool default_idle();

 private:
  std::unique_ptr<backend::Stream> default_stream_;
  std::unique_ptr<backend::Event> default_event_;
  std::atomic<std::uint64_t> default_work_ = 0;
  std::atomic<std::uint64_t> blocking_work_ = 0;
  std::atomic<std::uint64_t> blocking_work_awaited_ = 0;

  std::mutex mutex_;
  std::uint64_t default_work_recorded_ = 0;
  std::vector<Member*> members_;
  std::vector<std::unique_ptr<backend::Event>> left_behind_;
};

}  // namespace twinwarp::internal
