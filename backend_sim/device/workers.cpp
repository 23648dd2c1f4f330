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
constexpr std::size_t kMostSpares = 8;  // Enough for a cluster.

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
      resume_waiting_blocks();
    }
  }

 private:
  struct Waiting {
    Queue::Job* job;
    std::unique_ptr<Block> block;
  };

  void resume_waiting_blocks() {
    if (waiting_.empty()) return;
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
    if (!queue_.is_at_standstill(epoch, is_news, workers_)) return;
    const Block& block = *waiting_.front().block;
    queue_.fail(to_error(block.deadlock(), block.grid(), block));
  }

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
        for (std::size_t rank = 0; rank < blocks.size(); ++rank)
          progress[rank] = (running_ = blocks[rank].get())->start();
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
    running_ = &block;
    const std::uint64_t chunk = chunk_size(grid);
    while (!queue_.has_failed()) {
      const std::uint64_t first = grid.next_block.fetch_add(chunk);
      if (first >= grid.blocks) break;
      for (std::uint64_t index = first; index < std::min(first + chunk, grid.blocks); ++index) {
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
    running_ = waiting.block.get();
    if (!queue_.has_failed()) guarded(*waiting.job->grid, [&] { progress = running_->resume(); });
    if (progress != Block::Progress::kFinished) return progress;
    keep_spare(std::move(waiting.block));
    queue_.remove_waiting_block(*waiting.job);
    return progress;
  }

  void keep_spare(std::unique_ptr<Block> block) {
    if (spares_.size() < kMostSpares) spares_.push_back(std::move(block));
  }

  void guarded(const Grid& grid, const std::function<void()>& body) {
    try {
      if (const std::optional<Fault> fault = trap_.guard(body)) queue_.fail(to_error(*fault, grid, *running_));
    } catch (const Error& error) {
      queue_.fail(error);
    } catch (const std::bad_alloc&) {
      queue_.fail(Error({Code::kOutOfMemory, "the host ran out of memory during a launch", "Use less memory."}));
    }
  }

  Queue& queue_;
  Trap trap_;
  unsigned workers_;
  Block* running_ = nullptr;
  std::optional<std::uint64_t> stuck_in_;
  std::vector<std::unique_ptr<Block>> spares_;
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
