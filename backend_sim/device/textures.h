// Arrays are dense rows in device memory, and a handle is an index into the device's table of objects.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "backend_sim/numerics/texture.h"
#include "core/backend_api/textures.h"

namespace twinwarp::sim {

class Device;

struct BoundTexture : numerics::Texture {
  bool is_surface = false, is_layered = false;
  bool is_anisotropic = false;
  const char* unsupported = nullptr;  // What a filtered fetch would need.
};

class Textures final : public backend::Textures {
 public:
  explicit Textures(Device& device) : device_(device) {}

  std::unique_ptr<backend::Array> create_array(const backend::ArrayShape& shape) override;
  void copy(backend::Stream& stream, const backend::BoxCopy& box) override;
  std::unique_ptr<backend::TextureObject> create_texture(const backend::TextureSource& source,
                                                         const backend::Sampling& sampling) override;
  std::unique_ptr<backend::TextureObject> create_surface(const backend::Array& array) override;

  // Null if no live object has the handle. It takes no lock.
  const BoundTexture* find(std::uint64_t handle) const {
    return handle < used_.load(std::memory_order_acquire) ? slot(handle).load(std::memory_order_acquire) : nullptr;
  }

 private:
  class Object;
  using Slot = std::atomic<const BoundTexture*>;
  static constexpr std::size_t kSlotsInPage = 1024, kPages = 1024;

  Slot& slot(std::uint64_t handle) const { return (*pages_[handle / kSlotsInPage])[handle % kSlotsInPage]; }
  std::uint64_t add(const BoundTexture& texture);
  void remove(std::uint64_t handle) noexcept;

  Device& device_;
  std::mutex mutex_;
  std::array<std::unique_ptr<std::array<Slot, kSlotsInPage>>, kPages> pages_;
  std::atomic<std::uint64_t> used_ = 0;
  std::vector<std::uint64_t> free_;
};

std::unique_ptr<backend::Textures> make_textures(Device& device);

}  // namespace twinwarp::sim
