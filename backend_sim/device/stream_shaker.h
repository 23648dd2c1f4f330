#pragma once

#include "backend_sim/device/dice.h"
#include "backend_sim/device/queue.h"

namespace twinwarp::sim {

// Chooses other legal orders for the jobs of a queue that has one worker.
//
// The worker runs only while the host waits or polls. So what it can choose from depends on the program, and not on
// which of the two is faster. Time plays a part only if the host stays away, as when it polls mapped memory.
//
// Every call is made under the queue's lock.
class StreamShaker {
 public:
  using Lock = std::unique_lock<std::mutex>;

  StreamShaker(Queue& queue, std::uint64_t seed) : queue_(queue), dice_(seed, 0) {}

  // For the host.
  void note_submission(Lock& lock);
  void note_wait();
  void poll(Lock& lock);
  void note_busy(bool is_busy);
  void note_stop() { has_changed_.notify_all(); }

  // As Queue's.
  Queue::Job* take(Lock& lock, Queue::Role role, bool can_sleep);
  void wait_for_turn(Lock& lock);

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::duration kLongestPatience = std::chrono::seconds(1);

  void note_host();
  void lose_patience();
  void grant_turns(Lock& lock, unsigned turns);
  Queue::Job* choose();
  Queue::Job* take_callback(Lock& lock);
  void hand_over_callback(Lock& lock, Queue::Job& job);

  Queue& queue_;
  Dice dice_;
  std::condition_variable has_changed_;
  Clock::duration patience_ = kLongestPatience;  // With a host that stays away, or a callback that does not return.
  Clock::time_point host_seen_;
  unsigned busy_hosts_ = 0, polls_in_a_row_ = 0, turns_ = 0;
  bool is_host_away_ = false, is_worker_held_ = false, is_calling_ = false;
  Queue::Job* callback_ = nullptr;  // From when it is chosen until it has returned.
};

}  // namespace twinwarp::sim
