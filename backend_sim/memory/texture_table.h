#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "backend_sim/numerics/texture.h"

namespace twinwarp::sim::memory {

struct BoundTexture : numerics::Texture {
  bool is_surface = false, is_layered = false;
  bool is_anisotropic = false;
  const char* unsupported = nullptr;  // The missing feature that a filtered fetch would need, if any.
};

// A device's texture and surface objects. A handle is an index into it, and never 0.
class TextureTable {
 public:
  // `texture` must stay alive until it is removed.
  std::uint64_t add(const BoundTexture& texture);
  void remove(std::uint64_t handle) noexcept;

  // Returns null if no live object has the handle. Lock-free.
  const BoundTexture* find(std::uint64_t handle) const {
    return handle < used_.load(std::memory_order_acquire) ? slot(handle).load(std::memory_order_acquire) : nullptr;
  }

 private:
  using Slot = std::atomic<const BoundTexture*>;
  static constexpr std::size_t kSlotsInPage = 1024, kPages = 1024;

  Slot& slot(std::uint64_t handle) const { return (*pages_[handle / kSlotsInPage])[handle % kSlotsInPage]; }

  std::mutex mutex_;
  std::array<std::unique_ptr<std::array<Slot, kSlotsInPage>>, kPages> pages_;
  std::atomic<std::uint64_t> used_ = 0;
  std::vector<std::uint64_t> free_;
};

}  // namespace twinwarp::sim::memory
