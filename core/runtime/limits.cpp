#include "core/raw/raw.h"
#include "core/runtime/state.h"

namespace twinwarp::internal::raw {

std::uint64_t limit(const Device& device, unsigned which) {
  runtime::DeviceState& state = *Access::state(device);
  return state.watch([&] { return state.backend->limit(static_cast<backend::Limit>(which)); });
}

void set_limit(const Device& device, unsigned which, std::uint64_t bytes) {
  runtime::DeviceState& state = *Access::state(device);
  state.watch([&] { state.backend->set_limit(static_cast<backend::Limit>(which), bytes); });
}

}  // namespace twinwarp::internal::raw
