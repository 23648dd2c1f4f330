#include "device/workers.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <cfenv>
#include <csignal>

#include "device/block.h"
#include "device/fault_report.h"
#include "device/trap.h"

namespace twinwarp::sim {
namespace {

constexpr std::uint64_t kLargestChunk = 64;

unsigned available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

// The program's signals belong on its own threads.
void block_asynchronous_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

class Worker {
 public:
  Worker(Queue& queue, const AddressSpace& memory, unsigned workers)
      : queue_(queue), trap_(memory), workers_(workers) {}

  // Each time that its waiting blocks have all had a turn, it starts a quarter as many again.
  void run() {
    for (;;) {
      std::size_t wanted = 1 + waiting_.size() / 4;
      while (wanted > 0 && do_a_job()) --wanted;
      if (wanted > 0 && waiting_.empty()) return;
      if (wanted > 0) std::this_thread::yield();
      std::erase_if(waiting_, [&](Waiting& waiting) { return resume(waiting); });
    }
  }

 private:
  struct Waiting {
    Queue::Job* job;
    std::unique_ptr<Block> block;
  };

  bool do_a_job() {
    Queue::Job* job = queue_.take(Queue::Role::kWorker, /*can_sleep=*/waiting_.empty());
    if (!job) return false;
    job->call ? job->call->function() : start_blocks(*job);
    queue_.leave(*job);
    return true;
  }

  // Blocks start in order. One that may wait must not have others queued behind it.
  std::uint64_t chunk_size(const Grid& grid) const {
    const auto yields = [](const WaitSite& site) { return site.kind == WaitSite::Kind::kYield; };
    if (std::ranges::any_of(grid.executable->plan.sites, yields)) return 1;
    return std::clamp<std::uint64_t>(grid.blocks / (16 * workers_), 1, kLargestChunk);
  }

  // Until there is none left, or one waits.
  void start_blocks(Queue::Job& job) {
    Grid& grid = *job.grid;
    const std::uint64_t chunk = chunk_size(grid);
    Block::Progress progress = Block::Progress::kFinished;
    guarded(grid, spare_, [&] {
      if (!spare_) spare_ = std::make_unique<Block>();
      spare_->prepare(grid);
      while (progress == Block::Progress::kFinished && !queue_.has_failed()) {
        const std::uint64_t first = grid.next_block.fetch_add(chunk);
        if (first >= grid.blocks) break;
        for (std::uint64_t i = first; i < std::min(first + chunk, grid.blocks); ++i) progress = spare_->start(i);
      }
    });
    if (queue_.has_failed()) {
      grid.next_block = grid.blocks;
    } else if (progress == Block::Progress::kWaiting) {
      waiting_.push_back({&job, std::move(spare_)});
      queue_.add_waiting_block(job);
    }
  }

  // Returns whether the block is done with.
  bool resume(Waiting& waiting) {
    Block::Progress progress = Block::Progress::kFinished;
    if (!queue_.has_failed()) guarded(*waiting.job->grid, waiting.block, [&] { progress = waiting.block->resume(); });
    if (progress == Block::Progress::kWaiting) return false;
    if (!spare_) spare_ = std::move(waiting.block);
    queue_.remove_waiting_block(*waiting.job);
    return true;
  }

  void guarded(const Grid& grid, const std::unique_ptr<Block>& block, const std::function<void()>& body) {
    try {
      if (const std::optional<Fault> fault = trap_.guard(body)) queue_.fail(to_error(*fault, grid, *block));
    } catch (const Error& error) {
      queue_.fail(error);
    } catch (const std::bad_alloc&) {
      queue_.fail(Error({Code::kOutOfMemory, "the host ran out of memory during a launch", "Use less memory."}));
    }
  }

  Queue& queue_;
  Trap trap_;
  unsigned workers_;
  std::unique_ptr<Block> spare_;
  std::vector<Waiting> waiting_;
};

}  // namespace

Workers::Workers(Queue& queue, const AddressSpace& memory, unsigned count) : queue_(queue) {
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
      threads_.emplace_back([&queue, &memory, count] {
        block_asynchronous_signals();
        std::fesetenv(FE_DFL_ENV);  // A thread inherits its creator's rounding mode and denormal flags.
        Worker(queue, memory, count).run();
      });
    }
  } catch (const std::system_error& error) {
    stop();
    throw Error({.code = Code::kOperatingSystem,
                 .cause = fmt::format("the simulator cannot start {} workers: {}", count, error.what()),
                 .remedy = "Set TWINWARP_THREADS to a smaller number."});
  }
}

Workers::~Workers() {
  queue_.drain();
  stop();
}

void Workers::stop() {
  queue_.stop();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace twinwarp::sim
