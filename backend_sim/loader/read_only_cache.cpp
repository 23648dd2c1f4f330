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

std::vector<queue::Call> ReadOnlyCache::separate_inputs(exec::Grid& grid, memory::AddressSpace& memory) const {
  // The input's size is unknown, so its whole allocation is copied.
  constexpr std::size_t kMaxBytes = std::size_t{1} << 30;
  std::byte* const parameters = grid.context.parameter_memory;
  std::vector<queue::Call> copies;
  for (const std::size_t input : inputs_) {
    const auto is_same = [&](std::size_t other) {
      return std::memcmp(parameters + input, parameters + other, sizeof(Address)) == 0;
    };
    if (grid.info.config.grid.x == 1 || std::ranges::none_of(others_, is_same)) continue;
    Address address = 0;
    std::memcpy(&address, parameters + input, sizeof address);
    const auto region = memory.find(address);
    if (!region || region->bytes > std::min(kMaxBytes, memory.free_bytes() / 2)) continue;

    const Address copy = memory.allocate(region->bytes, MemoryKind::kDevice);
    grid.input_copies.emplace_back(nullptr, [&memory, copy](void*) { memory.release(copy); });
    address += copy - region->start;
    std::memcpy(parameters + input, &address, sizeof address);
    copies.push_back({[to = memory.locate(copy, region->bytes), from = memory.locate(region->start, region->bytes),
                       bytes = region->bytes, keep = grid.input_copies.back()] { std::memcpy(to, from, bytes); }});
  }
  return copies;
}

}  // namespace twinwarp::sim::loader
