// Where a module's variables lie, and what memory a kernel needs. Neither takes LLVM or lifts anything.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "ptx/syntax/module.h"

namespace twinwarp::sim {

using FrameSizes = std::map<std::string, std::uint32_t, std::less<>>;  // In bytes, by the function's symbol.

// Where a stack's depth is not known, each byte that it would take on a GPU takes this many here, and so does its
// limit. It then overflows at the same depth, although our own frames may be larger.
constexpr std::uint32_t kStackScale = 2;

// `.global` variables lie in one allocation, and `.const` ones in another. Each starts at a multiple of 1024.
struct ModuleLayout {
  std::uint64_t global_bytes = 0;
  std::uint64_t constant_bytes = 0;
  std::vector<std::uint64_t> offsets;  // For each of Module::variables in those spaces, from its allocation's start.
  FrameSizes gpu_frame_bytes;          // Only in the layout for a kernel with a dynamic stack.
};

ModuleLayout lay_out_module(const ptx::Module& module);

struct Segment {
  std::uint64_t address;       // On the device.
  std::span<std::byte> bytes;  // On the host; zero to begin with.
};

void write_initial_values(const ptx::Module& module, const ModuleLayout& layout, Segment globals, Segment constants);

struct KernelFootprint {
  std::uint32_t static_shared_bytes = 0;    // Of the kernel and all that it can call.
  std::uint32_t dynamic_shared_offset = 0;  // From kSharedStart.
  std::uint32_t local_bytes = 0;            // The deepest chain of calls, not counting recursion or `alloca`.
  bool has_dynamic_stack = false;           // It has either, and checks its frames against BlockContext::local_bytes.
};

KernelFootprint measure_kernel(const ptx::Module& module, const ptx::Function& kernel);

}  // namespace twinwarp::sim
