#include "frontends/cuda/driver/memory/variables.h"

namespace twinwarp::driver::memory {

void Variables::add(CUmodule module, const Memory& variable) {
  const std::lock_guard lock(mutex_);
  by_end_.try_emplace(variable.address() + variable.size(), module, variable);
}

void Variables::remove_all_of(CUmodule module) {
  const std::lock_guard lock(mutex_);
  std::erase_if(by_end_, [&](const auto& item) { return item.second.first == module; });
}

std::optional<Memory> Variables::find(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_end_.upper_bound(address);
  if (found == by_end_.end() || found->second.second.address() > address) return std::nullopt;
  return found->second.second;
}

}  // namespace twinwarp::driver::memory
