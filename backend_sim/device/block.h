#pragma once

#include <random>
#include <vector>

#include "backend_sim/device/barriers.h"
#include "backend_sim/device/cluster.h"
#include "backend_sim/device/collectives.h"
#include "backend_sim/device/fibers.h"
#include "backend_sim/device/grid.h"
#include "backend_sim/device/spin_watch.h"
#include "backend_sim/device/trap.h"

namespace twinwarp::sim {

class InFlight;

// The memory and the state of one block that is under way, used again for the next. It belongs to one worker, and runs
// inside that worker's Trap.
class Block : public BlockContext {
 public:
  enum class Progress {
    kFinished,
    kWaiting,  // It has polled for some time, and may need another block to run.
    kStuck,    // The same, and only a write from outside the block can move it on.
  };

  Block();
  ~Block();

  static Block& of(const BlockContext* context) { return *static_cast<Block*>(const_cast<BlockContext*>(context)); }

  // Before any of a grid's blocks. Throws if the host is out of memory.
  void prepare(const Grid& grid);

  // `index` counts through each cluster before the next.
  void place(std::uint64_t index, std::shared_ptr<Cluster> cluster = {});
  // Unless it has finished, it must be resumed.
  Progress start();
  Progress resume();

  const Grid& grid() const { return *grid_; }
  const Strands& strands() const { return strands_; }
  Fibers& fibers() { return fibers_; }
  Cluster& cluster();
  InFlight& in_flight();
  Block* peer(std::uint64_t rank) { return cluster_ ? cluster_->block(rank) : nullptr; }
  std::uint32_t rank() const { return rank_; }
  bool may_be_live(std::uint32_t thread) const;
  void note_failed_assertion() { has_failed_assertion_ = true; }
  SpinWatch& spin_watch() { return spin_watch_; }
  // Of the barrier or collective that the device is working on, or 0.
  unsigned arrival_line() const { return arrival_line_; }
  // Where its threads wait.
  Fault deadlock() const;
  // For a checked kernel: makes a finding of what has ended it.
  void report(const Fault& fault) const;

 private:
  // Where a warp's lanes last yielded.
  struct Spin {
    std::uint32_t site = Strand::kFinished, lanes = 0, yields = 0;
  };

  // What the strands did when each had a turn.
  struct Round {
    bool some_ran = false, some_yielded = false, some_are_on_their_way = false;
  };

  Progress start_warps();
  Progress start_threads();
  void begin_scheduling();
  bool step(Strand& strand);
  bool take_stop(Strand& strand);
  void take_yield(Strand& strand);
  void let_others_go_on(Strand& strand);
  Progress take_turns();
  Round run_round();
  bool is_paused(const Strand& strand) const;
  bool only_polls(const Strand& strand) const;
  Progress leave_if_finished(Progress progress);
  Progress leave_failed_grid();
  void land_in_flight();

  const Grid* grid_ = nullptr;
  Mapping shared_, local_;
  Strands strands_;
  Barriers barriers_;
  Collectives collectives_;
  SpinWatch spin_watch_;
  Fibers fibers_;
  std::vector<Spin> spins_;
  bool is_scheduling_ = false;
  std::uint32_t rounds_ = 0;
  // Varies the turns: regular ones could always end while the same thread holds a lock that it keeps taking.
  std::minstd_rand jitter_;
  bool keeps_in_step_ = false;
  bool has_failed_assertion_ = false;  // Then no thread gets past its next wait.
  unsigned arrival_line_ = 0;
  std::shared_ptr<Cluster> cluster_;
  std::uint32_t rank_ = 0;
  std::unique_ptr<check::BlockChecks> checks_;
  std::unique_ptr<InFlight> in_flight_;  // Null until the block uses one.
};

}  // namespace twinwarp::sim
