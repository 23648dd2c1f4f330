// What the parts of one block's checks share.
#pragma once

#include <optional>

#include "backend_sim/check/block/launch.h"
#include "backend_sim/check/block/phase_log.h"
#include "backend_sim/check/block/thread_sites.h"

namespace twinwarp::sim::check {

struct BlockState {
  explicit BlockState(BlockContext& context) : context(context) {}

  void start(Launch& own_launch, std::uint64_t index);

  // A plain read by the thread, at its latest site.
  Record record_of(std::uint32_t thread) const {
    return Record{.thread = thread, .block = order.block(), .time = order.time(), .site = sites.of(thread).site};
  }
  backend::Place here(std::uint32_t thread, Role role) const {
    return place_of(record_of(thread), launch->task.get(), role);
  }
  Names names() const { return {launch->task.get(), launch->kernel.variables, context.globals}; }
  bool is_strict() const { return launch->findings.is_strict(); }

  // Reports that the thread uses an invalid value.
  [[gnu::noinline]] void use(std::uint32_t thread, std::uint32_t origin, std::string_view how);

  BlockContext& context;
  Launch* launch = nullptr;
  HappensBefore order{Checker::get().timeline};
  Races races{order};
  PhaseLog phase{races};
  ThreadSites sites{Checker::get().sites};
  std::unique_ptr<Shadow> shared, local;
  std::vector<BlockState*>* cluster = nullptr;  // By rank. Null for a block that has exited.
  bool may_exit_too_soon = false;               // Another block or the asynchronous proxy has used its shared memory.
  std::uint32_t warps_that_polled = 0;          // Since the last barrier of the block.
};

}  // namespace twinwarp::sim::check
