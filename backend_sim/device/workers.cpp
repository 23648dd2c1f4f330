#include "backend_sim/device/workers.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <csignal>
#include <ranges>

#include "backend_sim/check/block_checks.h"
#include "backend_sim/device/block.h"
#include "backend_sim/device/cores.h"
#include "backend_sim/device/fault_report.h"
#include "backend_sim/device/grid_shaker.h"
#include "backend_sim/device/trap.h"

namespace twinwarp::sim {
namespace {

constexpr std::uint64_t kLargestChunk = 128;
constexpr std::size_t kMaxSpares = 8;  // Enough for a cluster.
constexpr std::size_t kMaxUnsorted = 16;
constexpr unsigned kHelpers = 2;  // The thread for the program's callbacks, and the watchdog.

}  // namespace

class Worker {
 public:
  Worker(Queue& queue, const AddressSpace& memory, unsigned workers, const Watchdog::Duties& duties)
      : queue_(queue), trap_(memory), workers_(workers), timeout_(duties.timeout) {}

  // Each time that its waiting blocks have all had a turn, it starts a quarter as many again.
  void run() {
    trap_.take_thread();
    for (;;) {
      std::size_t wanted = 1 + waiting_.size() / 4;
      while (wanted > 0 && do_a_job()) --wanted;
      if (wanted > 0 && waiting_.empty()) return;
      if (wanted > 0) std::this_thread::yield();
      resume_waiting_blocks();
    }
  }

  // For the watchdog's thread.
  std::uint32_t find_loop(const Grid& grid) {
    const std::lock_guard lock(running_mutex_);
    if (running_ == nullptr || &running_->grid() != &grid) return 0;
    return std::atomic_ref(running_->loop_line).load(std::memory_order_relaxed);
  }

 private:
  struct Waiting {
    Queue::Job* job;
    std::unique_ptr<Block> block;
  };

  Block* set_running(Block* block) {
    const std::lock_guard lock(running_mutex_);
    return running_ = block;
  }

  void resume_waiting_blocks() {
    if (waiting_.empty()) return;
    if (waiting_.size() > kMaxUnsorted && waiting_.front().job->grid->shaker) sort_waiting_blocks();
    const std::uint64_t epoch = queue_.epoch();
    bool are_all_stuck = true;
    std::erase_if(waiting_, [&](Waiting& waiting) {
      const Block::Progress progress = resume(waiting);
      are_all_stuck &= progress == Block::Progress::kStuck;
      return progress == Block::Progress::kFinished;
    });
    if (!are_all_stuck) return queue_.note_progress();
    // The queue must see this worker as stuck once for each epoch.
    const bool is_news = std::exchange(stuck_in_, epoch) != epoch;
    if (!queue_.is_at_standstill(epoch, is_news, workers_, kHelpers)) return;
    const Block& block = *waiting_.front().block;
    fail(block.deadlock(), block);
  }

  // In a shaken order, a chain of blocks that each wait for the one before would take a turn of all for each link.
  void sort_waiting_blocks() {
    std::ranges::stable_sort(waiting_, {}, [](const Waiting& waiting) {
      const auto& id = waiting.block->block_id;
      return std::array{id[2], id[1], id[0]};
    });
  }

  bool do_a_job() {
    Queue::Job* job = queue_.take(Queue::Role::kWorker, /*can_sleep=*/waiting_.empty());
    if (!job) return false;
    job->call ? job->call->function() : start_blocks(*job);
    queue_.leave(*job);
    return true;
  }

  // Chunks shrink towards the end, so that the workers finish together.
  std::uint64_t chunk_size(const Grid& grid) const {
    const std::uint64_t left = grid.blocks - grid.blocks_begun();
    return std::clamp<std::uint64_t>(left / (8 * workers_), 1, kLargestChunk);
  }

  std::unique_ptr<Block> prepared_block(const Grid& grid) {
    std::unique_ptr<Block> block = spares_.empty() ? std::make_unique<Block>() : std::move(spares_.back());
    if (!spares_.empty()) spares_.pop_back();
    block->prepare(grid);
    return block;
  }

  void start_blocks(Queue::Job& job) {
    Grid& grid = *job.grid;
    std::vector<std::unique_ptr<Block>> blocks;
    std::vector<Block::Progress> progress(grid.cluster_blocks, Block::Progress::kFinished);
    guarded(grid, [&] {
      while (blocks.size() < grid.cluster_blocks) blocks.push_back(prepared_block(grid));
      if (blocks.size() == 1) {
        progress[0] = start_until_one_waits(grid, *blocks[0]);
      } else if (place_cluster(grid, blocks)) {
        const std::size_t first_rank = grid.shaker ? grid.shaker->first_rank() : 0;
        for (std::size_t turn = 0; turn < blocks.size(); ++turn) {
          const std::size_t rank = (first_rank + turn) % blocks.size();
          progress[rank] = set_running(blocks[rank].get())->start();
        }
      }
    });
    if (queue_.has_failed()) grid.next_block = grid.blocks;
    for (std::size_t rank = 0; rank < blocks.size(); ++rank) {
      if (progress[rank] == Block::Progress::kFinished) {
        keep_spare(std::move(blocks[rank]));
      } else {
        waiting_.push_back({&job, std::move(blocks[rank])});
        queue_.add_waiting_block(job);
      }
    }
  }

  Block::Progress start_until_one_waits(Grid& grid, Block& block) {
    set_running(&block);
    // Blocks start in order. One that may wait must not have others queued behind it.
    const bool one_at_a_time = grid.may_wait();
    while (!queue_.has_failed()) {
      const std::uint64_t chunk = one_at_a_time ? 1 : chunk_size(grid);
      const std::uint64_t first = grid.next_block.fetch_add(chunk);
      if (first >= grid.blocks) break;
      for (std::uint64_t index = first; index < std::min(first + chunk, grid.blocks); ++index) {
        if (grid.checks) check::Checker::get().let_others_in();
        block.place(index);
        if (const Block::Progress progress = block.start(); progress != Block::Progress::kFinished) return progress;
      }
    }
    return Block::Progress::kFinished;
  }

  static bool place_cluster(Grid& grid, const std::vector<std::unique_ptr<Block>>& blocks) {
    const std::uint64_t first = grid.next_block.fetch_add(blocks.size());
    if (first >= grid.blocks) return false;
    std::vector<Block*> members(blocks.size());
    std::ranges::transform(blocks, members.begin(), [](const auto& block) { return block.get(); });
    const auto cluster = std::make_shared<Cluster>(std::move(members), grid.threads);
    for (std::size_t rank = 0; rank < blocks.size(); ++rank) blocks[rank]->place(first + rank, cluster);
    return true;
  }

  Block::Progress resume(Waiting& waiting) {
    Block::Progress progress = Block::Progress::kFinished;
    set_running(waiting.block.get());
    queue_.wait_for_turn();
    const Grid& grid = *waiting.job->grid;
    if (grid.must_stop) stop(*running_);
    if (!queue_.has_failed()) guarded(grid, [&] { progress = running_->resume(); });
    if (progress != Block::Progress::kFinished) return progress;
    keep_spare(std::move(waiting.block));
    queue_.remove_waiting_block(*waiting.job);
    return progress;
  }

  void keep_spare(std::unique_ptr<Block> block) {
    if (running_ == block.get()) set_running(nullptr);
    if (spares_.size() < kMaxSpares) spares_.push_back(std::move(block));
  }

  // Unless its time is up, the queue has failed already.
  void stop(const Block& block) {
    if (!queue_.has_failed()) fail(timed_out(block.grid(), block, std::chrono::duration<double>(*timeout_)), block);
  }

  void fail(const Fault& fault, const Block& block) {
    if (block.grid().failed_assertion) return queue_.fail(block.grid().failed_assertion.error());
    if (block.checks && !queue_.has_failed()) {
      const std::lock_guard lock(check::Checker::get());
      block.report(fault);
    }
    const Error error = to_error(fault, block);
    is_deadlock(fault) ? queue_.fail(backend::DeadlockError(error)) : queue_.fail(error);
  }

  std::optional<Fault> guard_checked(const Grid& grid, const std::function<void()>& body) {
    const std::lock_guard lock(check::Checker::get());
    check::Checker::get().let_others_in();
    std::optional<Fault> fault = trap_.guard(body, grid.must_stop);
    grid.checks->findings.report_repeats();
    return fault;
  }

  void guarded(const Grid& grid, const std::function<void()>& body) {
    trap_.expect_frame_pointers(grid.executable->plan.schedule == Schedule::kThread);
    try {
      const std::optional<Fault> fault = grid.checks ? guard_checked(grid, body) : trap_.guard(body, grid.must_stop);
      if (fault) fault->cause.empty() ? stop(*running_) : fail(*fault, *running_);
    } catch (const Error& error) {
      queue_.fail(error);
    } catch (const std::bad_alloc&) {
      queue_.fail(Error({Code::kOutOfMemory, "the host ran out of memory during a launch",
                         "Use less memory, or raise the process's limits (`ulimit -v`)."}));
    }
  }

  Queue& queue_;
  Trap trap_;
  unsigned workers_;
  std::optional<double> timeout_;  // In seconds.
  std::mutex running_mutex_;       // Held to change `running_`, and by another thread to use it.
  Block* running_ = nullptr;
  std::optional<std::uint64_t> stuck_in_;
  std::vector<std::unique_ptr<Block>> spares_;
  std::vector<Waiting> waiting_;
};

Workers::Workers(Queue& queue, const AddressSpace& memory, unsigned count, Watchdog::Duties duties) : queue_(queue) {
  if (count == 0) count = available_cores();
  try {
    threads_.emplace_back([&queue] {
      block_asynchronous_signals();
      while (Queue::Job* job = queue.take(Queue::Role::kCaller, /*can_sleep=*/true)) {
        job->call->function();
        queue.leave(*job);
      }
    });
    for (unsigned i = 0; i < count; ++i) {
      // Whatever can fail is made here, where an error has somewhere to go.
      auto worker = std::make_unique<Worker>(queue, memory, count, duties);
      workers_.push_back(worker.get());
      threads_.emplace_back([worker = std::move(worker)] {
        block_asynchronous_signals();
        std::fesetenv(FE_DFL_ENV);  // A thread inherits its creator's rounding mode and denormal flags.
        worker->run();
      });
    }
    watchdog_.emplace(
        queue, std::move(duties), [this](const Grid& grid) { return find_loop(grid); }, [this] { signal_workers(); });
  } catch (const std::system_error& error) {
    stop();
    throw Error(
        {.code = Code::kOperatingSystem,
         .cause = fmt::format("the simulator cannot start {} workers: {}", count, error.what()),
         .remedy =
             "Set TWINWARP_THREADS to a smaller number, or raise the process's limits (`ulimit -v`, `ulimit -u`)."});
  } catch (...) {
    stop();
    throw;
  }
}

Workers::~Workers() {
  queue_.drain();
  stop();
}

// A worker that is in native code ignores the signal, so it is sent until it finds each one in a kernel's own.
void Workers::interrupt(const Error& reason) {
  queue_.fail(reason);
  while (queue_.is_running_kernels()) {
    signal_workers();
    std::this_thread::sleep_for(Trap::kInterruptPeriod);
  }
}

std::uint32_t Workers::find_loop(const Grid& grid) const {
  for (Worker* worker : workers_) {
    if (const std::uint32_t line = worker->find_loop(grid)) return line;
  }
  return 0;
}

void Workers::signal_workers() {
  for (std::thread& thread : threads_ | std::views::drop(1)) Trap::interrupt(thread.native_handle());
}

void Workers::stop() {
  watchdog_.reset();
  queue_.stop();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace twinwarp::sim
