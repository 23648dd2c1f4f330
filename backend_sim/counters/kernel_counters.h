// What coverage and the profile share: a kernel's counters, in memory that one worker has to itself.
#pragma once

#include <map>
#include <memory>

#include "backend_sim/observe/subjects.h"
#include "core/backend_api/counting.h"
#include "ptx/counting/layout.h"

namespace twinwarp::sim::counters {

// The counters of all the functions that a kernel can call. Each place's words count from the kernel's first.
struct KernelLayout {
  KernelLayout(backend::Counting kind, const layout::KernelPlan& plan);

  const ptx::CounterLayout::Place& place_of(const ptx::Function& function, const ptx::Instruction& instruction) const {
    return functions.at(&function).places[&instruction - function.body.data()];
  }

  std::map<const ptx::Function*, ptx::CounterLayout> functions;
  std::uint32_t words = 0;
};

// Counts the launch's blocks as unfinished, until BorrowedCounters::end_block is called for each.
void expect_blocks(backend::CountStore& store, backend::Counting kind, const observe::LaunchInfo& launch);

// For one BlockObserver. It keeps the counters of the latest kernel, so that a block seldom has to ask the store.
class BorrowedCounters {
 public:
  BorrowedCounters(backend::CountStore& store, backend::Counting kind) : store_(store), kind_(kind) {}

  // Call it as each block begins.
  std::span<std::uint64_t> of(const observe::LaunchInfo& launch, const BlockContext& block);
  void end_block() { --words_.get()[kernel_->words - 1]; }
  void expect_child(const observe::LaunchInfo& child) { expect_blocks(store_, kind_, child); }

 private:
  backend::CountStore& store_;
  backend::Counting kind_;
  std::uint64_t grid_id_ = 0;
  std::shared_ptr<const backend::CountedKernel> kernel_;
  std::shared_ptr<std::uint64_t> words_;
};

// Adds the module's text to the store, the first time.
std::uint64_t stored_module(backend::CountStore& store, const observe::ModuleInfo& module);

}  // namespace twinwarp::sim::counters
