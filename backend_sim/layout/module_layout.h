// The layout of a module's global and constant variables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "ptx/syntax/module.h"

namespace twinwarp::sim::layout {

using FrameSizes = std::map<std::string, std::uint32_t, std::less<>>;  // In bytes, by the function's symbol.

// On a dynamic stack, both the frames and the limit are this many times their size on a GPU. The stack then overflows
// at the same depth, although our own frames may be larger.
constexpr std::uint32_t kStackScale = 2;

// `.global` variables lie in one allocation, and `.const` ones in another. Each starts at a multiple of 1024.
struct ModuleLayout {
  std::uint64_t global_bytes = 0;
  std::uint64_t constant_bytes = 0;
  std::vector<std::uint64_t> offsets;  // By index in Module::variables, from the start of the variable's allocation.
  FrameSizes gpu_frame_bytes;          // Filled in only for a kernel with a dynamic stack.
};

ModuleLayout lay_out_module(const ptx::Module& module);

struct Segment {
  std::uint64_t address;       // On the device.
  std::span<std::byte> bytes;  // On the host. Initially zero.
};

void write_initial_values(const ptx::Module& module, const ModuleLayout& layout, Segment globals, Segment constants);

}  // namespace twinwarp::sim::layout
