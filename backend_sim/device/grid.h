#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "abi/block_context.h"
#include "device/heap.h"
#include "device/output.h"
#include "jit/compiler.h"

namespace twinwarp::sim {

// One launch.
struct Grid {
  struct alignas(64) ParameterLine {
    std::byte bytes[64];
  };

  std::shared_ptr<const Executable> executable;
  std::string_view kernel_symbol;  // Its module outlives the launch.
  BlockContext context{};          // What its blocks have in common.
  std::vector<ParameterLine> parameters;
  std::uint64_t blocks = 0;
  std::uint32_t threads = 0;        // In a block.
  std::uint32_t most_resident = 0;  // Blocks that the device can have under way at once.
  std::uint32_t cluster_blocks = 1;
  std::uint32_t stack_bytes = 0;      // Of local memory, for recursion and alloca.
  bool uses_reserved_shared = false;  // Else an address below kSharedStart is a stray one.
  Heap* heap = nullptr;
  Output* output = nullptr;
  std::shared_ptr<void> workspace;  // Owns that of a cooperative launch.

  std::atomic<std::uint64_t> next_block = 0;
};

}  // namespace twinwarp::sim
