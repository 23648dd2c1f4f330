#pragma once

#include <random>
#include <vector>

#include "backend_sim/exec/barriers.h"
#include "backend_sim/exec/cluster.h"
#include "backend_sim/exec/collectives.h"
#include "backend_sim/exec/fault_report.h"
#include "backend_sim/exec/grid.h"
#include "backend_sim/exec/pending_copies.h"
#include "backend_sim/exec/spin_detector.h"
#include "backend_sim/host/fibers.h"
#include "backend_sim/host/trap.h"

namespace twinwarp::sim::exec {

// The memory and state of one running block, reused for the next. It belongs to one worker, and runs inside that
// worker's Trap.
class Block final : public ClusterMember {
 public:
  enum class Progress {
    kFinished,
    kWaiting,  // It has spun for a while, and may need another block to run.
    kStuck,    // Only a write from outside the block can unblock it.
  };

  Block();
  ~Block();

  static Block& of(const BlockContext* context) { return *static_cast<Block*>(const_cast<BlockContext*>(context)); }

  // Call this before running a grid's blocks. Throws if the host is out of memory.
  void prepare(const Grid& grid, std::shared_ptr<const jit::Executable> executable);

  // Selects the next block. `index` counts through each cluster before the next.
  void place(std::uint64_t index, std::shared_ptr<Cluster> cluster = {});
  // Unless the block has finished, it must be resumed.
  Progress start();
  Progress resume();

  const Grid& grid() const { return *grid_; }
  const std::shared_ptr<const jit::Executable>& executable() const { return executable_; }
  const Strands& strands() const { return strands_; }
  const observe::BlockObservers& observers() const { return observers_; }
  host::Fibers& fibers() { return fibers_; }
  // On the thread schedule: the thread that is running, or that ran last.
  std::uint32_t running_thread() const {
    return (strands_.plan().needs_fibers ? *fibers_.running() : strands_[0]).first_thread;
  }
  Cluster& cluster();
  PendingCopies& pending_copies();
  Block* peer(std::uint64_t rank) { return cluster_ ? static_cast<Block*>(cluster_->block(rank)) : nullptr; }
  std::uint32_t rank() const { return rank_; }
  bool may_be_live(std::uint32_t thread) const override;
  void note_failed_assertion() { has_failed_assertion_ = true; }
  SpinDetector& spin_detector() { return spin_detector_; }
  // Names the kernel, the block, the thread and the line.
  Error error_of(const Fault& fault) const;
  // For a line that the running code names.
  unsigned line_in_module(unsigned line) const;
  // A deadlock fault that says where the threads wait.
  Fault deadlock() const;
  // Tells the observers what has ended the launch.
  void report(const Fault& fault) const;

 private:
  // Where a warp's lanes last yielded.
  struct Spin {
    std::uint32_t site = Strand::kFinished, lanes = 0, yields = 0;
  };

  // The outcome of one pass over the ready strands.
  struct Round {
    bool some_ran = false, some_yielded = false, some_progressed = false;
  };

  std::uint32_t run_warps(Strand& first, std::uint32_t first_thread, std::uint32_t count, bool is_starting = false);
  Progress start_warps();
  void report_block_barrier();
  Progress start_threads();
  void begin_scheduling();
  bool step(Strand& strand);
  bool take_stop(Strand& strand);
  void take_yield(Strand& strand);
  void split_off_inactive(Strand& strand);
  Progress run_strands();
  Round run_round();
  bool is_paused(const Strand& strand) const;
  bool only_polls(const Strand& strand) const;
  Progress leave_if_finished(Progress progress);
  Progress leave_failed_grid();
  void complete_pending_copies();

  const Grid* grid_ = nullptr;
  std::shared_ptr<const jit::Executable> executable_;
  host::Mapping shared_, local_;
  observe::BlockObservers observers_;
  bool has_observers_ = false;  // They are made at the first launch.
  Strands strands_;
  Barriers barriers_;
  Collectives collectives_;
  SpinDetector spin_detector_;
  host::Fibers fibers_;
  std::vector<Spin> spins_;
  bool is_scheduling_ = false;
  std::uint32_t rounds_ = 0;
  // Varies the time slices. Regular ones could always end while the same thread holds a lock that it keeps retaking.
  std::minstd_rand jitter_;
  bool keeps_in_step_ = false;
  bool has_failed_assertion_ = false;  // If so, each thread stops at its next wait.
  unsigned arrival_line_ = 0;          // Of the barrier or collective in progress, or 0.
  std::shared_ptr<Cluster> cluster_;
  std::uint32_t rank_ = 0;
  std::unique_ptr<PendingCopies> pending_copies_;  // Null until the block uses one.
};

}  // namespace twinwarp::sim::exec
