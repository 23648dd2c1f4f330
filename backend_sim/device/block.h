#pragma once

#include <vector>

#include "device/barriers.h"
#include "device/collectives.h"
#include "device/fibers.h"
#include "device/grid.h"

namespace twinwarp::sim {

// The memory and the state of one block that is under way, used again for the next. It belongs to one worker, and runs
// inside that worker's Trap.
class Block : public BlockContext {
 public:
  enum class Progress { kFinished, kWaiting };

  Block() : BlockContext{}, barriers_(strands_), collectives_(strands_) {}

  static Block& of(const BlockContext* context) { return *static_cast<Block*>(const_cast<BlockContext*>(context)); }

  // Before any of a grid's blocks. Throws if the host is out of memory.
  void prepare(const Grid& grid);

  // A block that has polled for some time is kWaiting: it may need another block to run, and must be resumed.
  Progress start(std::uint64_t index);
  Progress resume();

  const Grid& grid() const { return *grid_; }
  const Strands& strands() const { return strands_; }
  Fibers& fibers() { return fibers_; }

 private:
  // Where a warp's lanes last yielded.
  struct Spin {
    std::uint32_t site = Strand::kFinished, lanes = 0, yields = 0;
  };

  Progress start_warps();
  Progress start_threads();
  void begin_scheduling();
  bool step(Strand& strand);
  bool take_stop(Strand& strand);
  void take_yield(Strand& strand);
  void let_others_go_on(Strand& strand);
  [[noreturn]] void report_deadlock() const;

  const Grid* grid_ = nullptr;
  Mapping shared_, local_;
  Strands strands_;
  Barriers barriers_;
  Collectives collectives_;
  Fibers fibers_;
  std::vector<Spin> spins_;
};

}  // namespace twinwarp::sim
