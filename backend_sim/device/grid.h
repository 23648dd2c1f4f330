#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "backend_sim/abi/block_context.h"
#include "backend_sim/device/failed_assertion.h"
#include "backend_sim/device/heap.h"
#include "backend_sim/device/output.h"
#include "backend_sim/jit/compiler.h"

namespace twinwarp::sim {

namespace check {
struct Launch;
}

struct Children;
class Device;
class GridShaker;
class Module;  // NOLINT(bugprone-forward-declaration-namespace)

// One launch.
struct Grid {
  struct alignas(64) ParameterLine {
    std::byte bytes[64];
  };

  // Whether a block may wait for another.
  bool may_wait() const {
    const auto yields = [](const WaitSite& site) { return site.kind == WaitSite::Kind::kYield; };
    return std::ranges::any_of(executable->plan.sites, yields);
  }

  std::uint64_t blocks_begun() const { return std::min(blocks, next_block.load(std::memory_order_relaxed)); }

  std::shared_ptr<const jit::Executable> executable;
  std::string_view kernel_symbol;  // Its module outlives the launch.
  BlockContext context{};          // What its blocks have in common.
  std::vector<ParameterLine> parameters;
  std::uint64_t blocks = 0;
  std::uint32_t threads = 0;        // In a block.
  std::uint32_t most_resident = 0;  // Blocks that the device can have under way at once.
  std::uint32_t cluster_blocks = 1;
  std::uint32_t stack_bytes = 0;      // Of local memory, for recursion and alloca.
  bool uses_reserved_shared = false;  // Else an address below kSharedStart is a stray one.
  Device* device = nullptr;
  Module* module = nullptr;
  Heap* heap = nullptr;
  Output* output = nullptr;
  std::shared_ptr<void> workspace;      // Owns that of a cooperative launch.
  std::shared_ptr<void> pending_token;  // If a kernel launched it.

  std::shared_ptr<check::Launch> checks;  // Null unless the device checks.
  std::shared_ptr<GridShaker> shaker;     // Null unless it shakes.

  // Made at its first call of the device runtime.
  mutable std::once_flag has_children;
  mutable std::shared_ptr<Children> children;

  mutable FailedAssertion failed_assertion;

  alignas(64) std::atomic<std::uint64_t> next_block = 0;

  std::optional<std::chrono::steady_clock::time_point> first_seen;  // Running, by the watchdog.
  std::atomic<bool> must_stop = false;                              // Its time is up, or the device has failed.
};

}  // namespace twinwarp::sim
