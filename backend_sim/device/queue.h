// The order of all work on a device: streams, events, and what is ready for a worker.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>

#include "backend_sim/check/clock.h"
#include "backend_sim/device/grid.h"

namespace twinwarp::sim {

class StreamShaker;

class Queue {
 public:
  struct Line;  // A stream's tasks.

  // A point in a stream.
  struct Marker {
    std::optional<std::chrono::steady_clock::time_point> reached;
    std::vector<std::shared_ptr<Line>> waiting;
    std::atomic<bool> is_reached = false;  // For other devices, which do not take this queue's lock.
    check::Clock clock;
  };

  struct Signal {
    std::shared_ptr<Marker> marker;
  };
  struct Await {
    std::shared_ptr<Marker> marker;
  };
  struct Call {
    std::function<void()> function;
    bool may_block = false;  // The program's own code, which must not hold up a worker.
    // For a call that may block: it does not start until this holds. It is asked often, under the queue's lock.
    std::function<bool()> is_ready;
  };
  using Task = std::variant<std::shared_ptr<Grid>, Call, Signal, Await>;

  struct Line {
    std::deque<Task> tasks;
  };

  // A task that has come to the front of its line.
  struct Job {
    std::shared_ptr<Line> line;
    Grid* grid = nullptr;
    const Call* call = nullptr;
    unsigned holders = 0;  // Workers that are in it, and blocks of it that wait.
    unsigned waiting_blocks = 0;
    std::optional<std::uint64_t> lot;  // In a shaken queue, the lowest goes first.
  };

  // With a seed, it is shaken, and must have one worker.
  explicit Queue(std::optional<std::uint64_t> shake_seed);
  ~Queue();

  // For the host. After a fault, each of these throws it.
  // While much is unfinished, `submit` first waits for some of it, as a GPU's driver does.
  void submit(const std::shared_ptr<Line>& line, Task task);
  bool is_idle(const Line& line);
  void wait_for(const Line& line);
  std::optional<std::chrono::steady_clock::time_point> time_of(const Marker& marker);
  void wait_for(const Marker& marker);
  void wait_for_all();
  void check();

  // A shaken queue holds its work back. The first lets some run, for a program that asks whether it is done. While the
  // second's result lives, the host does not count as away, however long it takes.
  void note_poll();
  std::shared_ptr<void> note_busy_host();

  void drain() noexcept;
  // As backend::Interruptible's.
  void while_waiting(std::function<void()> poll) { poll_ = std::move(poll); }
  bool is_running_kernels();
  // Calls `visit`, under the queue's lock, for each kernel that has begun and not ended.
  void for_each_running(const std::function<void(Grid&)>& visit);
  // A forked child has the queue, and none of its workers.
  bool is_inherited() const;

  // For workers. A job stays until its last holder leaves it.
  enum class Role { kWorker, kCaller };
  // Null when the queue has stopped, or at once if there is none and `can_sleep` is false.
  Job* take(Role role, bool can_sleep);
  void leave(Job& job);
  // Before a waiting block is resumed. Only a shaken queue makes it wait.
  void wait_for_turn();
  // A block of the job has begun or ceased to wait.
  void add_waiting_block(Job& job);
  void remove_waiting_block(Job& job);
  // The epoch ends whenever anything happens that could free a stuck block.
  std::uint64_t epoch();
  void note_progress();
  // For a worker whose blocks were all stuck for a turn that began in `epoch`. It says whether all the others are stuck
  // or idle too, and no thread of the program is free to help. The device's own threads are the workers and the
  // helpers.
  bool is_at_standstill(std::uint64_t epoch, bool is_news, unsigned workers, unsigned helpers);
  // The first fault stays for good, and no further work starts.
  void fail(const Error& error);
  bool has_failed() const { return has_failed_.load(std::memory_order_relaxed); }
  void stop();

 private:
  friend class StreamShaker;

  template <class Predicate>
  void wait_until(const Predicate& is_done);
  template <class Predicate>
  void wait_as_host(std::unique_lock<std::mutex>& lock, const Predicate& is_done);
  void wait_for_room(std::unique_lock<std::mutex>& lock);
  bool may_need_host() const;
  void require_own_process() const;
  void wake_hosts();
  void wake_workers(std::uint64_t wanted);
  void advance(std::shared_ptr<Line> line);
  bool can_take(const Job& job, Role role) const;
  Job* find_job(Role role);
  void end_epoch();
  void fail_locked(const Error& error);
  void leave_locked(Job& job);

  const unsigned forks_;  // Between the first process and the one that made it.
  std::mutex mutex_;
  std::condition_variable has_work_, has_calls_, has_progress_, has_room_;
  std::function<void()> poll_;
  std::list<Job> jobs_;
  std::size_t unfinished_tasks_ = 0, task_limit_ = 0;
  std::uint64_t epoch_ = 0, confirming_epoch_ = 0;
  std::atomic<std::uint64_t> wakings_ = 0, postings_ = 0;  // Changed under the lock, and watched without it.
  unsigned stuck_workers_ = 0, idle_workers_ = 0, spinning_workers_ = 0, waiting_hosts_ = 0;
  std::exception_ptr fault_;
  std::atomic<bool> has_failed_ = false;
  bool is_stopping_ = false;
  std::unique_ptr<StreamShaker> shaker_;  // Null unless it is shaken.
};

}  // namespace twinwarp::sim
