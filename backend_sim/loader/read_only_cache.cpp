#include "backend_sim/loader/read_only_cache.h"

#include <algorithm>
#include <cstring>

namespace twinwarp::sim::loader {

ReadOnlyCache::ReadOnlyCache(const ptx::Function& kernel, const backend::KernelTraits& traits) {
  const auto offsets_of = [&](const std::vector<ptx::ParameterWord>& words) {
    std::vector<std::size_t> offsets;
    for (const auto [parameter, offset] : words) {
      const backend::ParameterSlot slot = traits.parameters.at(parameter);
      if (offset >= 0 && offset + sizeof(Address) <= slot.size) offsets.push_back(slot.offset + offset);
    }
    return offsets;
  };
  const ptx::SharedInputs shared = ptx::shared_inputs_of(kernel);
  inputs_ = offsets_of(shared.inputs);
  others_ = offsets_of(shared.others);
}

void ReadOnlyCache::separate_inputs(exec::Grid& grid, memory::AddressSpace& memory) const {
  // Over more waves than this, the cache may have lost the input.
  constexpr std::uint64_t kMaxWaves = 2;
  // The input's size is unknown, so its whole allocation is copied. That must not take much longer than the kernel.
  constexpr std::uint64_t kMaxBytesPerThread = 1024;
  if (inputs_.empty() || grid.info.config.grid.x == 1 || grid.blocks > kMaxWaves * grid.max_resident) return;
  std::byte* const parameters = grid.context.parameter_memory;
  for (const std::size_t input : inputs_) {
    const auto is_same = [&](std::size_t other) {
      return std::memcmp(parameters + input, parameters + other, sizeof(Address)) == 0;
    };
    if (std::ranges::none_of(others_, is_same)) continue;
    Address address = 0;
    std::memcpy(&address, parameters + input, sizeof address);
    const auto region = memory.find(address), before = memory.find(address - 1);
    // A pointer to the start of an allocation may be meant as the end of the one before.
    if (!region || (before && before->start != region->start)) continue;
    if (region->bytes > std::min(kMaxBytesPerThread * grid.blocks * grid.threads, memory.free_bytes() / 2)) continue;

    const Address copy = memory.allocate(region->bytes, MemoryKind::kDevice);
    grid.input_copies.push_back(
        {{memory.locate(copy, region->bytes), [&memory, copy](std::byte*) { memory.release(copy); }},
         {memory.locate(region->start, region->bytes), region->bytes}});
    address += copy - region->start;
    std::memcpy(parameters + input, &address, sizeof address);
  }
}

}  // namespace twinwarp::sim::loader
