// Where a module's puppet lies in memory, which its symbols must say.
#pragma once

#include <array>
#include <cstdint>

#include "backend_sim/debug/symbols/program_map.h"
#include "backend_sim/x86/puppet_code.h"

namespace twinwarp::sim::debug {

// The variables of the thread that the debugger sees. The address of each of ProgramMap::statics follows.
struct BuiltinVariables {
  std::array<std::uint32_t, 3> thread_id, block_id, block_size, grid_size;
  std::uint64_t warp_size;
};

// A puppet's frame has only a return address. The pointer to its data lies this far above its CFA.
constexpr std::uint64_t kFrameDataDistance = std::uint64_t{8} << 20;

struct Placement {
  static std::size_t code_bytes(const ProgramMap& map) { return map.slots.size() * cpu::puppet::kSlotBytes; }
  static std::size_t data_bytes(const ProgramMap& map) {
    return sizeof(BuiltinVariables) + map.statics.size() * sizeof(std::uint64_t);
  }

  std::uint64_t of_slot(SlotId slot) const { return code + std::uint64_t{slot} * cpu::puppet::kSlotBytes; }
  std::uint64_t of_static(std::size_t index) const {
    return data + sizeof(BuiltinVariables) + index * sizeof(std::uint64_t);
  }

  std::uint64_t code = 0, data = 0;
};

}  // namespace twinwarp::sim::debug
