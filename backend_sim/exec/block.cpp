#include "backend_sim/exec/block.h"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "backend_sim/tuning/tuning.h"
#include "support/round_up.h"

namespace twinwarp::sim::exec {
namespace {

// Masked-off lanes may read and write back this far outside shared and local memory: a strand's whole extent.
constexpr std::size_t kSpareBytes = std::size_t{8} << 20;

// A fiber's stack for generated code: this much, and a multiple of what recursion may use of local memory.
constexpr std::size_t kCallBytes = 128 * 1024;
constexpr std::size_t kCallBytesPerLocalByte = 16;

// For threads that run on the worker's own stack.
constexpr std::size_t kLoopStackBytes = std::size_t{1} << 20;

constexpr const char* kWaitNames[] = {"at the barrier", "at the warp collective", "at activemask", "in the loop",
                                      "in a pause"};

// Returns the quotient and the remainder. A 64-bit division can take as long as a small block.
std::pair<std::uint64_t, std::uint32_t> divide(std::uint64_t dividend, std::uint32_t divisor) {
  if (dividend < divisor) return {0, dividend};
  const std::uint64_t quotient =
      dividend <= UINT32_MAX ? static_cast<std::uint32_t>(dividend) / divisor : dividend / divisor;
  return {quotient, dividend - quotient * divisor};
}

}  // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): a kernel must be scheduled the same way in every run.
Block::Block()
    : barriers_(strands_, observers_), collectives_(*this, strands_, observers_), spin_detector_(strands_, *this) {}
Block::~Block() = default;

void Block::prepare(const Grid& grid, std::shared_ptr<const jit::Executable> executable) {
  grid_ = &grid;
  executable_ = std::move(executable);
  static_cast<BlockContext&>(*this) = grid.context;
  must_stop = &grid.must_stop;
  if (!std::exchange(has_observers_, true)) {
    for (const auto& observer : grid.device->observers()) observers_.add(observer->make_block_observer(*this));
  }
  shared_.ensure(shared_bytes + 2 * kSpareBytes);
  shared_memory = shared_.data() + kSpareBytes;
  local_.ensure(round_up(grid.threads, kWarpSize) * local_bytes + 2 * kSpareBytes);
  local_memory = local_.data() + kSpareBytes;
  const ExecutionPlan& plan = executable_->plan;
  strands_.reserve(plan, grid.threads);
  if (plan.needs_fibers)
    fibers_.reserve(grid.threads, kCallBytes + executable_->stack_bytes + kCallBytesPerLocalByte * grid.stack_bytes);
}

void Block::place(std::uint64_t index, std::shared_ptr<Cluster> cluster) {
  if (grid_->order) index = grid_->order->block_for(index);
  multiprocessor = divide(index, multiprocessors).second;
  cluster_ = std::move(cluster);
  is_scheduling_ = false;
  has_failed_assertion_ = false;
  std::atomic_ref(loop_line).store(0, std::memory_order_relaxed);  // The watchdog reads it.
  arrival_line_ = 0;
  work = 0;
  spin_detector_.note_progress();
  pending_copies_.reset();
  rank_ = cluster_ ? index % grid_->cluster_blocks : 0;
  observers_.notify(&observe::BlockObserver::on_begin, grid_->info, index,
                    cluster_ ? &cluster_->attachments() : nullptr);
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

// Without a cluster launch, each block is a cluster of one.
Cluster& Block::cluster() {
  if (!cluster_) cluster_ = std::make_shared<Cluster>(std::vector<ClusterMember*>{this}, grid_->threads);
  return *cluster_;
}

PendingCopies& Block::pending_copies() {
  if (!pending_copies_) pending_copies_ = std::make_unique<PendingCopies>(grid_->threads);
  return *pending_copies_;
}

// The block's shared memory is about to be reused, so its copies to its peers complete too.
void Block::complete_pending_copies() {
  pending_copies_->complete_queues();
  for (std::uint32_t rank = 0; rank < grid_->cluster_blocks; ++rank) {
    const Block* receiver = rank == rank_ ? this : peer(rank);
    if (receiver && receiver->pending_copies_) receiver->pending_copies_->complete_from(&observers_);
  }
}

bool Block::may_be_live(std::uint32_t thread) const {
  return !is_scheduling_ || (strands_.live_lanes(thread / kWarpSize) >> thread % kWarpSize & 1) != 0;
}

Block::Progress Block::start() {
  return leave_if_finished(strands_.plan().schedule == Schedule::kWarp ? start_warps() : start_threads());
}

Block::Progress Block::resume() { return leave_if_finished(run_strands()); }

Block::Progress Block::leave_if_finished(Progress progress) {
  if (grid_->failed_assertion) return leave_failed_grid();
  if (progress != Progress::kFinished) return progress;
  if (pending_copies_) complete_pending_copies();
  if (cluster_) cluster_->leave(rank_);
  observers_.notify(&observe::BlockObserver::on_end);
  if (work != 0) grid_->code->count_work(executable_->plan, work, grid_->blocks);
  return progress;
}

// The block does not wait, since it may be waiting for the thread whose assertion failed.
Block::Progress Block::leave_failed_grid() {
  if (cluster_) cluster_->leave(rank_);
  FailedAssertion& assertion = grid_->failed_assertion;
  if (assertion.count_block() >= multiprocessors) grid_->device->fail(assertion.error());
  return Progress::kFinished;
}

std::uint32_t Block::run_warps(Strand& first, std::uint32_t first_thread, std::uint32_t count, bool is_starting) {
  const jit::Executable& code = *executable_;
  if (!code.entry) return interpret(code.program, code.plan, *this, &first, first_thread, count, is_starting);
  return reinterpret_cast<WarpEntry>(code.entry.get())(this, &first, first_thread, count, is_starting ? 1 : 0);
}

// Fast path: while every strand stops at __syncthreads(), pauses or exits, each pass over them is one phase of the
// block, and needs no bookkeeping.
Block::Progress Block::start_warps() {
  std::uint32_t outcome = run_warps(strands_[0], 0, strands_.first_count(), /*is_starting=*/true);
  while (outcome != 0 && (outcome & kStoppedOtherwise) == 0 && !has_failed_assertion_) {
    if (outcome == kAtBlockBarrier && !observers_.empty()) report_block_barrier();
    if (outcome != (kAtBlockBarrier | kPaused)) {
      outcome = run_warps(strands_[0], 0, strands_.first_count());
      continue;
    }
    outcome = kAtBlockBarrier;
    for (std::uint32_t i = 0; i < strands_.first_count(); ++i) {
      if (is_paused(strands_[i])) outcome |= run_warps(strands_[i], strands_[i].first_thread, 1);
    }
  }
  if (outcome == 0 || has_failed_assertion_) return Progress::kFinished;

  begin_scheduling();
  for (std::uint32_t i = 0; i < strands_.first_count(); ++i) {
    if (strands_[i].site != Strand::kFinished) take_stop(strands_[i]);
  }
  return run_strands();
}

void Block::report_block_barrier() {
  std::uint32_t warps = 0;
  for (std::uint32_t i = 0; i < strands_.first_count(); ++i) {
    const Strand& strand = strands_[i];
    if (strand.site == Strand::kFinished) continue;
    warps |= 1U << warp_of(strand);
    observers_.notify(&observe::BlockObserver::on_barrier_arrive, 0, warp_of(strand), in_warp(strand, strand.lanes));
  }
  observers_.notify(&observe::BlockObserver::on_barrier_release, 0, warps, true);
}

Block::Progress Block::start_threads() {
  const auto entry = reinterpret_cast<ThreadEntry>(executable_->entry.get());
  const bool on_fibers = strands_.plan().needs_fibers;
  observers_.notify(&observe::BlockObserver::on_split, ~0U);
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
  if (grid_->order && !on_fibers) {
    for (const std::uint32_t thread : grid_->order->thread_order()) {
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
  return run_strands();
}

void Block::begin_scheduling() {
  is_scheduling_ = true;
  rounds_ = 0;
  jitter_.seed();
  keeps_in_step_ = strands_.plan().needs_fibers && strands_.plan().may_wait();
  spin_detector_.reset();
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
  const bool is_fair_round = ++rounds_ % tuning::kMaxRoundsInLockstep == 0;
  if (keeps_in_step_) strands_.find_earliest();
  Round round;
  for (std::size_t turns = grid_->order ? grid_->order->arrange(strands_.ready(), strands_) : strands_.ready_count();
       turns > 0; --turns) {
    Strand& strand = strands_.take_ready();
    if (keeps_in_step_ && (is_fair_round ? only_polls(strand) && jitter_() % 2 == 0 : strands_.is_ahead(strand))) {
      strands_.make_ready(strand);
      continue;
    }
    round.some_ran = true;
    if (step(strand)) {
      round.some_yielded = true;
      round.some_progressed |= !only_polls(strand);
    }
  }
  // A strand that has yielded may be waiting for a paused one.
  if ((strands_.ready_count() == 0 || round.some_yielded || !round.some_ran) && strands_.end_pauses() && !is_fair_round)
    return round;
  if (strands_.ready_count() == 0 || is_fair_round || (round.some_yielded && !round.some_progressed))
    collectives_.complete_active_masks();
  return round;
}

Block::Progress Block::run_strands() {
  const unsigned mean_slice = grid_workspace || cluster_ ? tuning::kCooperativeTimeSlice : tuning::kTimeSlice;
  for (unsigned slice = mean_slice / 2 + jitter_() % (mean_slice + 1);;) {
    const Round round = run_round();
    if (has_failed_assertion_) return Progress::kFinished;
    if (strands_.ready_count() == 0) {
      if (strands_.live_warps() > 0) host::Trap::raise(deadlock());
      return Progress::kFinished;
    }
    if (!round.some_yielded) continue;
    const SpinDetector::Verdict verdict = spin_detector_.judge();
    if (verdict == SpinDetector::Verdict::kSettled) return Progress::kWaiting;
    if (verdict == SpinDetector::Verdict::kStuck) {
      if (grid_->cluster_blocks == 1 && !spin_detector_.waits_for_outside()) host::Trap::raise(deadlock());
      return Progress::kStuck;
    }
    if (spin_detector_.is_confirming()) continue;
    if (--slice == 0 || (grid_->order && grid_->order->preempts_block())) return Progress::kWaiting;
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
  spin_detector_.note_step(strand);
  if (strands_.plan().needs_fibers) {
    fibers_.resume(strand);
    while (grid_->order && is_paused(strand)) fibers_.resume(strand);  // A pause would hide a race.
  } else {
    run_warps(strand, strand.first_thread, 1);
  }
  if (has_failed_assertion_) return false;
  const bool is_finished = strand.site == Strand::kFinished;
  if (const std::uint32_t exited = is_finished ? before : before & ~strand.lanes) {
    spin_detector_.note_progress();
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
  split_off_inactive(strand);
  arrival_line_ = strands_.site_of(strand).line;
  kind == WaitSite::Kind::kBarrier ? barriers_.arrive(strand) : collectives_.arrive(strand);
  arrival_line_ = 0;
  return false;
}

// Strands never reconverge, so one is split only if its polling lanes seem to be stuck.
void Block::take_yield(Strand& strand) {
  Spin& spin = spins_[warp_of(strand)];
  const bool is_stuck = strand.has_siblings || (spin.site == strand.site && spin.lanes == strand.active);
  spin = {strand.site, strand.active, spin.yields + 1};
  if (is_stuck || spin.yields >= tuning::kMaxYieldsBeforeSplit) split_off_inactive(strand);
  strand.polls = jitter_() % 4;
  strands_.make_ready(strand);
}

// The active lanes may be waiting for the masked-off ones, so those continue as a strand of their own.
void Block::split_off_inactive(Strand& strand) {
  const std::uint32_t others = strand.lanes & ~strand.active;
  if (others == 0) return;
  strands_.make_ready(strands_.split_off(strand, others));
  observers_.notify(&observe::BlockObserver::on_split, 1U << warp_of(strand));
}

unsigned Block::line_in_module(unsigned line) const { return executable_->line_in(grid_->info.kernel->source, line); }

Error Block::error_of(const Fault& fault) const {
  std::vector<unsigned> lines = {arrival_line_};
  for (const void* code : executable_->entry ? fault.stack : call_stack_of(executable_->program, *this)) {
    if (code != nullptr) std::ranges::copy(executable_->lines_at(code), std::back_inserter(lines));
  }
  for (unsigned& line : lines) line = line_in_module(line);
  return to_error(fault, *grid_, *this, std::move(lines));
}

Fault Block::deadlock() const {
  std::map<std::pair<unsigned, WaitSite::Kind>, int> threads_at;
  for (std::uint32_t i = 0; i < strands_.count(); ++i) {
    if (strands_[i].site == Strand::kFinished) continue;
    const WaitSite& site = strands_.site_of(strands_[i]);
    for_each_lane(strands_[i].lanes, [&](unsigned lane) {
      const SpinDetector::Loop* loop = spin_detector_.loop_of(strands_[i].first_thread + lane);
      ++threads_at[loop ? std::pair(loop->line, WaitSite::Kind::kYield) : std::pair(site.line, site.kind)];
    });
  }
  Fault fault{Code::kLaunchTimeout};
  for (const auto& [place, threads] : threads_at) {
    fault.cause +=
        fmt::format("{}{} thread(s) wait {} on {}", fault.cause.empty() ? "" : "; ", threads,
                    kWaitNames[static_cast<int>(place.second)], describe_line(*grid_, line_in_module(place.first)));
  }
  if (collectives_.has_mismatched_masks()) fault.kind = FaultKind::kBadMask;
  return fault;
}

void Block::report(const Fault& fault) const {
  if (observers_.empty() || grid_->device->has_failed()) return;
  std::vector<std::uint32_t> threads;
  for (std::uint32_t thread = 0; fault.code == Code::kLaunchTimeout && thread < grid_->threads; ++thread) {
    if (may_be_live(thread)) threads.push_back(thread);
  }
  observers_.notify(&observe::BlockObserver::on_fault, fault, threads);
}

}  // namespace twinwarp::sim::exec
