#include "backend_sim/memory/texture_table.h"

#include <algorithm>

#include "twinwarp/error.h"

namespace twinwarp::sim::memory {

std::uint64_t TextureTable::add(const BoundTexture& texture) {
  const std::lock_guard lock(mutex_);
  if (free_.empty()) {
    const std::uint64_t first = used_;
    if (first == kPages * kSlotsInPage) {
      throw Error({Code::kOutOfMemory, "the device has reached its limit of texture and surface objects",
                   "Destroy those that are no longer needed."});
    }
    pages_[first / kSlotsInPage] = std::make_unique<std::array<Slot, kSlotsInPage>>();
    free_.reserve(first + kSlotsInPage);
    for (std::uint64_t handle = first + kSlotsInPage; handle-- > std::max<std::uint64_t>(first, 1);)
      free_.push_back(handle);
    used_ = first + kSlotsInPage;
  }
  const std::uint64_t handle = free_.back();
  free_.pop_back();
  slot(handle) = &texture;
  return handle;
}

void TextureTable::remove(std::uint64_t handle) noexcept {
  const std::lock_guard lock(mutex_);
  slot(handle) = nullptr;
  free_.push_back(handle);
}

}  // namespace twinwarp::sim::memory
