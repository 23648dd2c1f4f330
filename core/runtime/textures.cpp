#include "core/raw/textures.h"

#include "core/runtime/state.h"

namespace twinwarp::internal::raw {

std::unique_ptr<backend::Array> create_array(const Device& device, const backend::ArrayShape& shape) {
  runtime::DeviceState& state = *Access::state(device);
  return state.watch([&] { return state.backend->textures().create_array(shape); });
}

std::unique_ptr<backend::TextureObject> create_texture(const Device& device, const backend::TextureSource& source,
                                                       const backend::Sampling& sampling) {
  runtime::DeviceState& state = *Access::state(device);
  return state.watch([&] { return state.backend->textures().create_texture(source, sampling); });
}

std::unique_ptr<backend::TextureObject> create_surface(const Device& device, const backend::Array& array) {
  runtime::DeviceState& state = *Access::state(device);
  return state.watch([&] { return state.backend->textures().create_surface(array); });
}

void copy_box(const Stream& stream, const backend::BoxCopy& box) {
  runtime::StreamState& state = *Access::state(stream);
  state.submit([&](backend::Stream& queue) { state.device.backend->textures().copy(queue, box); });
}

}  // namespace twinwarp::internal::raw
