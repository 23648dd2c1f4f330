#include "core/raw/interrupt.h"

#include "core/backend_api/interruptible.h"
#include "core/runtime/state.h"

namespace twinwarp::internal::raw {

void interrupt(const Device& device, const Error& reason) {
  if (auto* backend = Access::state(device)->backend->interruptible()) backend->interrupt(reason);
}

void interrupt_waits_when(const Device& device, std::function<std::optional<Error>()> poll) {
  auto* backend = Access::state(device)->backend->interruptible();
  if (backend == nullptr) return;
  backend->while_waiting([backend, poll = std::move(poll)] {
    if (const std::optional<Error> reason = poll()) backend->interrupt(*reason);
  });
}

}  // namespace twinwarp::internal::raw
