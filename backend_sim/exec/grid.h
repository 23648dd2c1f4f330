#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "backend_sim/exec/block_order.h"
#include "backend_sim/exec/failed_assertion.h"
#include "backend_sim/exec/launch_clock.h"
#include "backend_sim/exec/services.h"
#include "backend_sim/jit/compiler.h"
#include "backend_sim/observe/subjects.h"

namespace twinwarp::sim::exec {

// What the blocks of one launch share.
struct Grid {
  struct alignas(64) ParameterLine {
    std::byte bytes[64];
  };

  // See loader/read_only_cache.h.
  struct InputCopy {
    std::shared_ptr<std::byte> copy;
    Bytes original;
  };

  // Every worker calls this before it starts a block.
  void fill_input_copies() {
    if (input_copies.empty()) return;
    std::call_once(has_input_copies, [&] {
      for (const InputCopy& input : input_copies) std::ranges::copy(input.original, input.copy.get());
    });
  }

  std::uint64_t blocks_started() const { return std::min(blocks, next_block.load(std::memory_order_relaxed)); }
  std::string_view kernel_symbol() const { return info.kernel->source.function.name; }

  LaunchCode* code = nullptr;  // It belongs to the kernel.
  bool starts_with_best_code = false;
  bool may_poll = false;        // The PTX has some means to wait for another block.
  bool has_one_worker = false;  // No two of its blocks run at once.
  LaunchClock clock;
  observe::LaunchInfo info;
  BlockContext context{};  // Each block's context starts as a copy.
  std::vector<ParameterLine> parameters;
  std::uint64_t blocks = 0;
  std::uint32_t threads = 0;       // Per block.
  std::uint32_t max_resident = 0;  // The number of blocks that the GPU could hold at once.
  std::uint32_t cluster_blocks = 1;
  std::uint32_t stack_bytes = 0;      // Local memory for recursion and alloca.
  bool uses_reserved_shared = false;  // If not, a shared address below kSharedStart is out of bounds.
  DeviceServices* device = nullptr;
  ModuleServices* module = nullptr;   // A module outlives its launches.
  std::shared_ptr<void> workspace;    // Owns a cooperative launch's grid barrier.
  std::unique_ptr<BlockOrder> order;  // Null for the default order.
  std::vector<InputCopy> input_copies;
  std::once_flag has_input_copies;

  mutable FailedAssertion failed_assertion;

  alignas(64) std::atomic<std::uint64_t> next_block = 0;
  std::atomic<bool> must_stop = false;  // The kernel has timed out, or the device has failed.
};

}  // namespace twinwarp::sim::exec
