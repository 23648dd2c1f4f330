#include "backend_sim/queue/workers.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <csignal>

#include "backend_sim/exec/block.h"
#include "backend_sim/exec/fault_report.h"
#include "backend_sim/host/cores.h"
#include "backend_sim/host/trap.h"
#include "backend_sim/x86/wide_atomics.h"

namespace twinwarp::sim::queue {
namespace {

constexpr std::uint64_t kMaxChunk = 128;
constexpr std::size_t kMaxSpares = 8;  // Enough for a cluster.
constexpr std::size_t kMaxUnsorted = 16;

class ObservedWork {
 public:
  explicit ObservedWork(const exec::Grid& grid) : grid_(grid) { notify(&observe::DeviceObserver::on_worker_enter); }
  ~ObservedWork() { notify(&observe::DeviceObserver::on_worker_leave); }
  ObservedWork(const ObservedWork&) = delete;
  ObservedWork& operator=(const ObservedWork&) = delete;

 private:
  void notify(void (observe::DeviceObserver::*event)(const observe::LaunchInfo&)) const {
    grid_.device->observers().notify(event, grid_.info);
  }

  const exec::Grid& grid_;
};

}  // namespace

class Worker {
 public:
  Worker(Queue& queue, const memory::AddressSpace& memory, unsigned workers, const Watchdog::Settings& settings)
      : queue_(queue),
        trap_([&memory](const void* pointer) { return memory.address_of(pointer); }),
        workers_(workers),
        helpers_(settings.is_debugged ? 1 : 2),
        timeout_(settings.timeout) {}

  // After each pass over its waiting blocks, the worker starts a quarter as many new ones.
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
  std::uint32_t find_loop(const exec::Grid& grid) {
    const std::lock_guard lock(running_mutex_);
    if (running_ == nullptr || &running_->grid() != &grid) return 0;
    return running_->line_in_module(std::atomic_ref(running_->loop_line).load(std::memory_order_relaxed));
  }

 private:
  struct Waiting {
    Job* job;
    std::unique_ptr<exec::Block> block;
  };

  exec::Block* set_running(exec::Block* block) {
    const std::lock_guard lock(running_mutex_);
    if (block != nullptr) trap_.expect_frame_pointers(block->executable()->plan.schedule == Schedule::kThread);
    return running_ = block;
  }

  void resume_waiting_blocks() {
    if (waiting_.empty()) return;
    if (waiting_.size() > kMaxUnsorted && waiting_.front().job->grid->order) sort_waiting_blocks();
    const std::uint64_t epoch = queue_.epoch();
    bool are_all_stuck = true;
    std::erase_if(waiting_, [&](Waiting& waiting) {
      const exec::Block::Progress progress = resume(waiting);
      are_all_stuck &= progress == exec::Block::Progress::kStuck;
      return progress == exec::Block::Progress::kFinished;
    });
    if (!are_all_stuck) return queue_.note_progress();
    // The queue must see this worker as stuck once for each epoch.
    const bool is_newly_stuck = std::exchange(stuck_epoch_, epoch) != epoch;
    if (!queue_.is_deadlocked(epoch, is_newly_stuck, workers_, helpers_)) return;
    const exec::Block& block = *waiting_.front().block;
    fail(block.deadlock(), block);
  }

  // In a shaken order, a chain of blocks that each wait for their predecessor would take one full pass for each link.
  void sort_waiting_blocks() {
    std::ranges::stable_sort(waiting_, {}, [](const Waiting& waiting) {
      const auto& id = waiting.block->block_id;
      return std::array{id[2], id[1], id[0]};
    });
  }

  bool do_a_job() {
    Job* job = queue_.take(Role::kWorker, /*can_sleep=*/waiting_.empty());
    if (!job) return false;
    job->call ? job->call->function() : start_blocks(*job);
    queue_.leave(*job);
    return true;
  }

  // Chunks shrink towards the end, so that the workers finish together.
  std::uint64_t chunk_size(const exec::Grid& grid) const {
    const std::uint64_t left = grid.blocks - grid.blocks_started();
    return std::clamp<std::uint64_t>(left / (8 * workers_), 1, kMaxChunk);
  }

  std::unique_ptr<exec::Block> prepared_block(const exec::Grid& grid, std::shared_ptr<const jit::Executable> code) {
    std::unique_ptr<exec::Block> block = spares_.empty() ? std::make_unique<exec::Block>() : std::move(spares_.back());
    if (!spares_.empty()) spares_.pop_back();
    block->prepare(grid, std::move(code));
    return block;
  }

  void start_blocks(Job& job) {
    exec::Grid& grid = *job.grid;
    grid.clock.start();
    grid.fill_input_copies();
    std::vector<std::unique_ptr<exec::Block>> blocks;
    std::vector<exec::Block::Progress> progress(grid.cluster_blocks, exec::Block::Progress::kFinished);
    guarded(grid, [&] {
      const bool was_hot = grid.code->is_hot();
      while (blocks.size() < grid.cluster_blocks)
        blocks.push_back(prepared_block(grid, blocks.empty() ? grid.code->wait_for(grid) : blocks[0]->executable()));
      if (blocks.size() == 1) {
        progress[0] = start_until_one_waits(grid, *blocks[0], was_hot);
      } else if (place_cluster(grid, blocks)) {
        const std::size_t first_rank = grid.order ? grid.order->first_rank() : 0;
        for (std::size_t turn = 0; turn < blocks.size(); ++turn) {
          const std::size_t rank = (first_rank + turn) % blocks.size();
          progress[rank] = set_running(blocks[rank].get())->start();
        }
      }
    });
    if (grid.context.outgrows_caches != 0) cpu::full_fence();  // For the stores that bypassed the caches.
    if (queue_.has_failed()) grid.next_block = grid.blocks;
    for (std::size_t rank = 0; rank < blocks.size(); ++rank) {
      if (progress[rank] == exec::Block::Progress::kFinished) {
        keep_spare(std::move(blocks[rank]));
      } else {
        waiting_.push_back({&job, std::move(blocks[rank])});
        queue_.add_waiting_block(job);
      }
    }
  }

  exec::Block::Progress start_until_one_waits(exec::Grid& grid, exec::Block& block, bool was_hot) {
    set_running(&block);
    // Blocks start in order. A block that may wait must not have others queued behind it.
    const bool one_at_a_time = block.executable()->plan.may_wait();
    while (!queue_.has_failed()) {
      // Other code may wait where this does not, so it comes between chunks. Quick code takes one block at a time.
      if (!was_hot && grid.code->is_hot()) break;
      const std::uint64_t chunk = one_at_a_time || block.executable()->is_quick ? 1 : chunk_size(grid);
      const std::uint64_t first = grid.next_block.fetch_add(chunk);
      if (first >= grid.blocks) break;
      for (std::uint64_t index = first; index < std::min(first + chunk, grid.blocks); ++index) {
        block.place(index);
        if (const exec::Block::Progress progress = block.start(); progress != exec::Block::Progress::kFinished)
          return progress;
      }
    }
    return exec::Block::Progress::kFinished;
  }

  static bool place_cluster(exec::Grid& grid, const std::vector<std::unique_ptr<exec::Block>>& blocks) {
    const std::uint64_t first = grid.next_block.fetch_add(blocks.size());
    if (first >= grid.blocks) return false;
    std::vector<exec::ClusterMember*> members(blocks.size());
    std::ranges::transform(blocks, members.begin(), [](const auto& block) { return block.get(); });
    const auto cluster = std::make_shared<exec::Cluster>(std::move(members), grid.threads);
    for (std::size_t rank = 0; rank < blocks.size(); ++rank) blocks[rank]->place(first + rank, cluster);
    return true;
  }

  exec::Block::Progress resume(Waiting& waiting) {
    exec::Block::Progress progress = exec::Block::Progress::kFinished;
    set_running(waiting.block.get());
    queue_.before_resuming_block();
    const exec::Grid& grid = *waiting.job->grid;
    if (grid.must_stop) stop(*running_);
    if (!queue_.has_failed()) guarded(grid, [&] { progress = running_->resume(); });
    if (progress != exec::Block::Progress::kFinished) return progress;
    keep_spare(std::move(waiting.block));
    queue_.remove_waiting_block(*waiting.job);
    return progress;
  }

  void keep_spare(std::unique_ptr<exec::Block> block) {
    if (running_ == block.get()) set_running(nullptr);
    if (spares_.size() < kMaxSpares) spares_.push_back(std::move(block));
  }

  // Unless the kernel has timed out, the queue has failed already.
  void stop(const exec::Block& block) {
    if (!queue_.has_failed())
      fail(exec::timed_out(block.grid(), block.line_in_module(block.loop_line),
                           std::chrono::duration<double>(*timeout_)),
           block);
  }

  void fail(const Fault& fault, const exec::Block& block) {
    if (block.grid().failed_assertion) return queue_.fail(block.grid().failed_assertion.error());
    block.report(fault);
    const Error error = block.error_of(fault);
    fault.is_deadlock() ? queue_.fail(backend::DeadlockError(error)) : queue_.fail(error);
  }

  std::optional<Fault> run_observed(const exec::Grid& grid, const std::function<void()>& body) {
    const ObservedWork work(grid);
    return trap_.guard(body, grid.must_stop);
  }

  void guarded(const exec::Grid& grid, const std::function<void()>& body) {
    try {
      const std::optional<Fault> fault = run_observed(grid, body);
      if (fault) fault->kind == FaultKind::kInterrupt ? stop(*running_) : fail(*fault, *running_);
    } catch (const Error& error) {
      queue_.fail(error);
    } catch (const std::bad_alloc&) {
      queue_.fail(Error({Code::kOutOfMemory, "the host ran out of memory during a launch",
                         "Use less memory, or raise the process's limits (`ulimit -v`)."}));
    }
  }

  Queue& queue_;
  host::Trap trap_;
  unsigned workers_;
  unsigned helpers_;               // The thread for the program's callbacks, and the watchdog if there is one.
  std::optional<double> timeout_;  // In seconds.
  std::mutex running_mutex_;       // Held to change `running_`, and by another thread to use it.
  exec::Block* running_ = nullptr;
  std::optional<std::uint64_t> stuck_epoch_;
  std::vector<std::unique_ptr<exec::Block>> spares_;
  std::vector<Waiting> waiting_;
};

Workers::Workers(Queue& queue, const memory::AddressSpace& memory, unsigned count, Watchdog::Settings settings)
    : queue_(queue), is_debugged_(settings.is_debugged) {
  const unsigned cores = host::available_cores();
  if (count == 0) count = cores;
  try {
    threads_.emplace_back([&queue] {
      host::block_asynchronous_signals();
      while (Job* job = queue.take(Role::kCallbackThread, /*can_sleep=*/true)) {
        job->call->function();
        queue.leave(*job);
      }
    });
    for (unsigned i = 0; i < count; ++i) {
      // Construct the worker here, where an exception can reach the caller.
      auto worker = std::make_unique<Worker>(queue, memory, count, settings);
      workers_.push_back(worker.get());
      threads_.emplace_back([worker = std::move(worker)] {
        host::block_asynchronous_signals();
        host::use_all_cores();
        std::fesetenv(FE_DFL_ENV);  // A thread inherits its creator's rounding mode and denormal flags.
        worker->run();
      });
    }
    if (is_debugged_) return;
    watchdog_.emplace(
        queue, std::move(settings), [this](const exec::Grid& grid) { return find_loop(grid); },
        [this] { signal_workers(); });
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

// A worker in a native ignores the signal, so it is repeated until each worker is caught in generated code.
void Workers::interrupt(const Error& reason) {
  queue_.fail(reason);
  while (queue_.is_running_kernels()) {
    signal_workers();
    std::this_thread::sleep_for(host::Trap::kInterruptPeriod);
  }
}

std::uint32_t Workers::find_loop(const exec::Grid& grid) const {
  for (Worker* worker : workers_) {
    if (const std::uint32_t line = worker->find_loop(grid)) return line;
  }
  return 0;
}

void Workers::signal_workers() {
  if (is_debugged_) return;
  for (std::thread& thread : std::span(threads_).subspan(1)) host::Trap::interrupt(thread.native_handle());
}

void Workers::stop() {
  watchdog_.reset();
  queue_.stop();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace twinwarp::sim::queue
