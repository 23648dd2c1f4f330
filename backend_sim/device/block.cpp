#include "backend_sim/device/block.h"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "backend_sim/check/block_checks.h"
#include "backend_sim/device/device.h"
#include "backend_sim/device/fault_report.h"
#include "backend_sim/device/grid_shaker.h"
#include "backend_sim/device/in_flight.h"
#include "backend_sim/device/trap.h"

namespace twinwarp::sim {
namespace {

// Masked lanes may read and write back this far outside shared and local memory: a strand's whole extent.
constexpr std::size_t kSpareBytes = std::size_t{8} << 20;

// Rounds in which some strand yields, before other blocks get a turn, on average.
constexpr unsigned kPatience = 128;
constexpr unsigned kCooperativePatience = 4;  // For blocks that must all be started anyway.

// Yields of one warp after which its masked lanes get a turn, even though the polling ones seem to make progress.
constexpr std::uint32_t kMaxYields = 64;

// A thread that is ahead of others of its warp waits for them, as on a GPU, but they might be waiting for it.
constexpr std::uint32_t kRoundsInStep = 1024;

// A fiber's stack for generated code: this much, and a multiple of what recursion may use of local memory.
constexpr std::size_t kCallBytes = 128 * 1024;
constexpr std::size_t kCallBytesPerLocalByte = 16;

// For threads that run on the worker's own stack.
constexpr std::size_t kLoopStackBytes = std::size_t{1} << 20;

constexpr const char* kWaitNames[] = {"at the barrier", "at the warp collective", "at activemask", "in the loop",
                                      "in a pause"};

// With the remainder. A division of 64 bits can take as long as a small block.
std::pair<std::uint64_t, std::uint32_t> divide(std::uint64_t dividend, std::uint32_t divisor) {
  if (dividend < divisor) return {0, dividend};
  const std::uint64_t quotient =
      dividend <= UINT32_MAX ? static_cast<std::uint32_t>(dividend) / divisor : dividend / divisor;
  return {quotient, dividend - quotient * divisor};
}

}  // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): the same kernel must take the same turns in every run.
Block::Block()
    : BlockContext{}, barriers_(strands_, *this), collectives_(strands_, *this), spin_watch_(strands_, *this) {}
Block::~Block() = default;

void Block::prepare(const Grid& grid) {
  grid_ = &grid;
  static_cast<BlockContext&>(*this) = grid.context;
  if (grid.checks && !checks_) checks_ = std::make_unique<check::BlockChecks>(*this);
  checks = checks_.get();
  shared_.ensure(shared_bytes + 2 * kSpareBytes);
  shared_memory = shared_.data() + kSpareBytes;
  local_.ensure(round_up(grid.threads, kWarpSize) * local_bytes + 2 * kSpareBytes);
  local_memory = local_.data() + kSpareBytes;
  const Plan& plan = grid.executable->plan;
  strands_.reserve(plan, grid.threads);
  if (plan.needs_fibers)
    fibers_.reserve(grid.threads,
                    kCallBytes + grid.executable->stack_bytes + kCallBytesPerLocalByte * grid.stack_bytes);
}

void Block::place(std::uint64_t index, std::shared_ptr<Cluster> cluster) {
  if (grid_->shaker) index = grid_->shaker->block_for(index);
  multiprocessor = divide(index, multiprocessors).second;
  cluster_ = std::move(cluster);
  is_scheduling_ = false;
  has_failed_assertion_ = false;
  std::atomic_ref(loop_line).store(0, std::memory_order_relaxed);  // The watchdog reads it.
  arrival_line_ = 0;
  spin_watch_.note_progress();
  in_flight_.reset();
  rank_ = cluster_ ? index % grid_->cluster_blocks : 0;
  if (checks) {
    const auto peers = cluster_ ? cluster_->checks() : std::make_shared<check::ClusterChecks>();
    peers->blocks.push_back(checks);
    checks->start(*grid_->checks, index, peers);
  }
  if (!cluster_) {
    std::uint64_t row = 0;
    std::tie(row, block_id[0]) = divide(index, grid_size[0]);
    std::tie(block_id[2], block_id[1]) = divide(row, grid_size[1]);
    return;
  }
  index /= grid_->cluster_blocks;
  for (std::uint32_t axis = 0, rank = rank_; axis < 3; ++axis) {
    const std::uint32_t clusters = grid_size[axis] / cluster_size[axis];
    block_id[axis] = index % clusters * cluster_size[axis] + rank % cluster_size[axis];
    index /= clusters;
    rank /= cluster_size[axis];
  }
}

// A block that was launched in none is a cluster by itself.
Cluster& Block::cluster() {
  if (!cluster_) cluster_ = std::make_shared<Cluster>(std::vector{this}, grid_->threads);
  return *cluster_;
}

InFlight& Block::in_flight() {
  if (!in_flight_) in_flight_ = std::make_unique<InFlight>(grid_->threads);
  return *in_flight_;
}

// Its shared memory is about to go, so what it has sent to its peers lands too.
void Block::land_in_flight() {
  in_flight_->land_queues();
  for (std::uint32_t rank = 0; rank < grid_->cluster_blocks; ++rank) {
    const Block* receiver = rank == rank_ ? this : peer(rank);
    if (receiver && receiver->in_flight_) receiver->in_flight_->land_from(this);
  }
}

bool Block::may_be_live(std::uint32_t thread) const {
  return !is_scheduling_ || (strands_.live_lanes(thread / kWarpSize) >> thread % kWarpSize & 1) != 0;
}

Block::Progress Block::start() {
  return leave_if_finished(strands_.plan().schedule == Schedule::kWarp ? start_warps() : start_threads());
}

Block::Progress Block::resume() { return leave_if_finished(take_turns()); }

Block::Progress Block::leave_if_finished(Progress progress) {
  if (grid_->failed_assertion) return leave_failed_grid();
  if (progress == Progress::kFinished && in_flight_) land_in_flight();
  if (progress == Progress::kFinished && cluster_) cluster_->leave(rank_);
  if (progress == Progress::kFinished && checks) checks->finish();
  return progress;
}

// It does not wait for anyone, since a thread that has failed may be what it waits for.
Block::Progress Block::leave_failed_grid() {
  if (cluster_) cluster_->leave(rank_);
  FailedAssertion& assertion = grid_->failed_assertion;
  if (assertion.count_block() >= multiprocessors) grid_->device->queue().fail(assertion.error());
  return Progress::kFinished;
}

// For as long as every strand stops at __syncthreads(), pauses or ends, each pass over them is one phase of the block,
// and there is nothing to keep track of.
Block::Progress Block::start_warps() {
  const auto entry = reinterpret_cast<WarpEntry>(grid_->executable->entry.get());
  std::uint32_t outcome = entry(this, &strands_[0], 0, strands_.first_count(), 1);
  while (outcome != 0 && (outcome & kStoppedOtherwise) == 0 && !has_failed_assertion_) {
    if (outcome != (kStoppedTogether | kPaused)) {
      outcome = entry(this, &strands_[0], 0, strands_.first_count(), 0);
      continue;
    }
    outcome = kStoppedTogether;
    for (std::uint32_t i = 0; i < strands_.first_count(); ++i) {
      if (is_paused(strands_[i])) outcome |= entry(this, &strands_[i], strands_[i].first_thread, 1, 0);
    }
  }
  if (outcome == 0 || has_failed_assertion_) return Progress::kFinished;

  begin_scheduling();
  for (std::uint32_t i = 0; i < strands_.first_count(); ++i) {
    if (strands_[i].site != Strand::kFinished) take_stop(strands_[i]);
  }
  return take_turns();
}

Block::Progress Block::start_threads() {
  const auto entry = reinterpret_cast<ThreadEntry>(grid_->executable->entry.get());
  const bool on_fibers = strands_.plan().needs_fibers;
  const auto start_thread = [&](std::uint32_t thread, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
    Strand& strand = strands_[on_fibers ? thread : 0];
    strand = {.first_thread = thread,
              .lanes = 1,
              .active = 1,
              .thread_id = {x, y, z},
              .block = this,
              .stack_limit = static_cast<std::byte*>(__builtin_frame_address(0)) - kLoopStackBytes};
    on_fibers ? fibers_.create(strand, entry) : entry(&strand);
  };
  if (grid_->shaker && !on_fibers) {
    for (const std::uint32_t thread : grid_->shaker->thread_order()) {
      const std::uint32_t row = thread / block_size[0];
      start_thread(thread, thread % block_size[0], row % block_size[1], row / block_size[1]);
    }
    return Progress::kFinished;
  }
  std::uint32_t thread = 0;
  for (std::uint32_t z = 0; z < block_size[2]; ++z) {
    for (std::uint32_t y = 0; y < block_size[1]; ++y) {
      for (std::uint32_t x = 0; x < block_size[0]; ++x) start_thread(thread++, x, y, z);
    }
  }
  if (!on_fibers) return Progress::kFinished;

  begin_scheduling();
  for (std::uint32_t i = 0; i < thread; ++i) strands_.make_ready(strands_[i]);
  return take_turns();
}

void Block::begin_scheduling() {
  is_scheduling_ = true;
  rounds_ = 0;
  jitter_.seed();
  keeps_in_step_ = strands_.plan().needs_fibers && grid_->may_wait();
  spin_watch_.reset();
  strands_.reset();
  barriers_.reset();
  collectives_.reset();
  spins_.assign(strands_.warps(), {});
  for (std::uint32_t i = 0; i < strands_.count(); ++i) {
    const Strand& strand = strands_[i];
    if (strand.site != Strand::kFinished) strands_.add_live(warp_of(strand), in_warp(strand, strand.lanes));
  }
}

Block::Round Block::run_round() {
  const bool is_fair_round = ++rounds_ % kRoundsInStep == 0;
  if (keeps_in_step_) strands_.find_hindmost();
  Round round;
  GridShaker* shaker = grid_->shaker.get();
  for (std::size_t turns = shaker ? strands_.shake(*shaker) : strands_.ready_count(); turns > 0; --turns) {
    Strand& strand = strands_.take_ready();
    if (keeps_in_step_ && (is_fair_round ? only_polls(strand) && jitter_() % 2 == 0 : strands_.is_ahead(strand))) {
      strands_.make_ready(strand);
      continue;
    }
    round.some_ran = true;
    if (step(strand)) {
      round.some_yielded = true;
      round.some_are_on_their_way |= !only_polls(strand);
    }
  }
  // One that has yielded may be waiting for a paused one.
  if ((strands_.ready_count() == 0 || round.some_yielded || !round.some_ran) && strands_.end_pauses() && !is_fair_round)
    return round;
  if (strands_.ready_count() == 0 || is_fair_round || (round.some_yielded && !round.some_are_on_their_way))
    collectives_.answer_active_masks();
  return round;
}

Block::Progress Block::take_turns() {
  const unsigned mean_patience = grid_workspace || cluster_ ? kCooperativePatience : kPatience;
  for (unsigned patience = mean_patience / 2 + jitter_() % (mean_patience + 1);;) {
    const Round round = run_round();
    if (has_failed_assertion_) return Progress::kFinished;
    if (strands_.ready_count() == 0) {
      if (strands_.live_warps() > 0) Trap::spring(deadlock());
      return Progress::kFinished;
    }
    if (!round.some_yielded) continue;
    const SpinWatch::Verdict verdict = spin_watch_.judge();
    if (verdict == SpinWatch::Verdict::kSettled) return Progress::kWaiting;
    if (verdict == SpinWatch::Verdict::kStuck) {
      if (grid_->cluster_blocks == 1 && !spin_watch_.waits_for_outside()) Trap::spring(deadlock());
      return Progress::kStuck;
    }
    if (spin_watch_.is_confirming()) continue;
    if (--patience == 0 || (grid_->shaker && grid_->shaker->sets_block_aside())) return Progress::kWaiting;
  }
}

bool Block::is_paused(const Strand& strand) const {
  return strand.site != Strand::kFinished && strands_.site_of(strand).kind == WaitSite::Kind::kPause;
}

bool Block::only_polls(const Strand& strand) const {
  return !strands_.plan().sites.empty() && strands_.site_of(strand).only_polls;
}

// Runs a strand until it stops, and returns whether it yielded.
bool Block::step(Strand& strand) {
  const std::uint32_t before = strand.lanes;
  spin_watch_.note_step(strand);
  if (strands_.plan().needs_fibers) {
    fibers_.resume(strand);
    while (grid_->shaker && is_paused(strand)) fibers_.resume(strand);  // A pause would hide a race.
  } else {
    reinterpret_cast<WarpEntry>(grid_->executable->entry.get())(this, &strand, strand.first_thread, 1, 0);
  }
  if (has_failed_assertion_) return false;
  const bool is_finished = strand.site == Strand::kFinished;
  if (const std::uint32_t exited = is_finished ? before : before & ~strand.lanes) {
    spin_watch_.note_progress();
    strands_.remove_live(warp_of(strand), in_warp(strand, exited));
    barriers_.after_exit(warp_of(strand));
    collectives_.after_exit(warp_of(strand));
  }
  return !is_finished && take_stop(strand);
}

bool Block::take_stop(Strand& strand) {
  const WaitSite::Kind kind = strands_.site_of(strand).kind;
  if (kind == WaitSite::Kind::kYield) {
    take_yield(strand);
    return true;
  }
  if (kind == WaitSite::Kind::kPause) {
    strands_.pause(strand);
    return false;
  }
  let_others_go_on(strand);
  arrival_line_ = strands_.site_of(strand).line;
  kind == WaitSite::Kind::kBarrier ? barriers_.arrive(strand) : collectives_.arrive(strand);
  arrival_line_ = 0;
  return false;
}

// Strands never join again, so one is split only if its polling lanes seem to be stuck.
void Block::take_yield(Strand& strand) {
  Spin& spin = spins_[warp_of(strand)];
  const bool is_stuck = strand.has_siblings || (spin.site == strand.site && spin.lanes == strand.active);
  spin = {strand.site, strand.active, spin.yields + 1};
  if (is_stuck || spin.yields >= kMaxYields) let_others_go_on(strand);
  strand.polls = jitter_() % 4;
  strands_.make_ready(strand);
}

// The lanes that wait for their turn elsewhere in the code may be what the active ones are waiting for.
void Block::let_others_go_on(Strand& strand) {
  if (const std::uint32_t others = strand.lanes & ~strand.active)
    strands_.make_ready(strands_.split_off(strand, others));
}

Fault Block::deadlock() const {
  std::map<std::pair<unsigned, WaitSite::Kind>, int> threads_at;
  for (std::uint32_t i = 0; i < strands_.count(); ++i) {
    if (strands_[i].site == Strand::kFinished) continue;
    const WaitSite& site = strands_.site_of(strands_[i]);
    for_each_lane(strands_[i].lanes, [&](unsigned lane) {
      const SpinWatch::Loop* loop = spin_watch_.loop_of(strands_[i].first_thread + lane);
      ++threads_at[loop ? std::pair(loop->line, WaitSite::Kind::kYield) : std::pair(site.line, site.kind)];
    });
  }
  Fault fault{Code::kLaunchTimeout};
  for (const auto& [place, threads] : threads_at) {
    fault.cause += fmt::format("{}{} thread(s) wait {} on {}", fault.cause.empty() ? "" : "; ", threads,
                               kWaitNames[static_cast<int>(place.second)], describe_line(*grid_, place.first));
  }
  if (collectives_.has_disagreement()) fault.kind = "bad-mask";
  return fault;
}

void Block::report(const Fault& fault) const {
  // A trap is what the kernel has asked for.
  if (fault.code == Code::kLaunchFailed && fault.kind.empty() && !grid_->checks->findings.is_strict()) return;
  std::vector<std::uint32_t> threads;
  for (std::uint32_t thread = 0; fault.code == Code::kLaunchTimeout && thread < grid_->threads; ++thread) {
    if (may_be_live(thread)) threads.push_back(thread);
  }
  if (threads.empty()) threads.push_back(fault.thread.value_or(checks->latest_thread()));
  checks->report_fault(kind_of(fault), fault.cause, threads);
}

}  // namespace twinwarp::sim
