// As on a GPU, an instruction reads 0 from the null handle, and from an object of a geometry that it cannot address.
#include "backend_sim/abi/texture_calls.h"

#include <bit>
#include <cstring>

#include "backend_sim/exec/block.h"

namespace twinwarp::sim {
namespace {

using numerics::Layout;

// Returns null for the null handle.
const memory::BoundTexture* object_of(const BlockContext* block, std::uint32_t thread, std::uint64_t handle) {
  const memory::BoundTexture* object = exec::Block::of(block).grid().device->textures().find(handle);
  if (object == nullptr && handle != 0) {
    fail(block, thread, Code::kIllegalAddress, "a texture or surface object that was never created, or was destroyed");
  }
  if (object != nullptr && object->levels.empty()) {
    fail(block, thread, Code::kIllegalAddress, "a texture is bound to memory that the device cannot access");
  }
  return object;
}

// With float coordinates, a 1D fetch is from the first row of a plane.
Layout layout_of(Geometry geometry, bool is_sampled) {
  constexpr Layout kLayouts[] = {Layout::kLine,  Layout::kPlane, Layout::kVolume, Layout::kLine,
                                 Layout::kPlane, Layout::kCube,  Layout::kCube};
  return is_sampled && geometry == Geometry::k1d ? Layout::kPlane : kLayouts[static_cast<int>(geometry)];
}

[[noreturn, gnu::noinline]] void refuse(const BlockContext* block, std::uint32_t thread, const char* what) {
  fail(block, thread, Code::kNotSupported, std::string("the simulator does not support this texture fetch: ") + what);
}

const memory::BoundTexture* sampled_texture(const BlockContext* block, std::uint32_t thread, std::uint64_t handle,
                                            FetchForm form) {
  const memory::BoundTexture* texture = object_of(block, thread, handle);
  if (texture == nullptr || texture->layout != layout_of(form.geometry, true)) return nullptr;
  if (texture->layout == Layout::kLine && !texture->is_layered) return nullptr;
  if (texture->unsupported != nullptr) refuse(block, thread, texture->unsupported);
  if (texture->is_anisotropic && form.level_from != LevelFrom::kBase) refuse(block, thread, "anisotropic filtering");
  return texture;
}

std::array<std::int32_t, 3> unpack(std::uint32_t offsets) {
  const auto bytes = std::bit_cast<std::array<std::int8_t, 4>>(offsets);
  return {bytes[0], bytes[1], bytes[2]};
}

bool is_observed(const BlockContext* block) { return !exec::Block::of(block).observers().empty(); }

// Reports the texel at that index of the first level, if there is one.
[[gnu::noinline]] void report_fetch(const BlockContext* block, std::uint32_t thread,
                                    const memory::BoundTexture& texture, std::array<double, 3> at) {
  const numerics::Level& level = texture.levels[0];
  for (int axis = 0; axis < 3; ++axis) {
    if (!(at[axis] >= 0 && at[axis] < level.size[axis])) return;
  }
  const auto index = [&](int axis) { return static_cast<std::size_t>(at[axis]); };
  const std::byte* texel =
      level.data + index(2) * level.slice + index(1) * level.pitch + index(0) * texture.texel_bytes();
  exec::Block::of(block).observers().notify(
      &observe::BlockObserver::on_native_access, thread,
      observe::NativeAccess{texel, texture.texel_bytes(), AccessKind::kLoad, /*is_texture=*/true});
}

// Whatever the filter, the texel under the coordinates counts towards the result.
[[gnu::noinline]] void report_sample(const BlockContext* block, std::uint32_t thread,
                                     const memory::BoundTexture& texture, std::array<double, 3> at, std::uint32_t layer,
                                     std::uint32_t offsets) {
  if (texture.is_mipmapped || texture.layout == Layout::kCube) return;
  for (int axis = 0; axis < 3; ++axis)
    at[axis] = at[axis] * (texture.is_normalized ? texture.levels[0].size[axis] : 1) + unpack(offsets)[axis];
  if (texture.layout == Layout::kLine) at[1] = 0;
  if (texture.layout != Layout::kVolume) at[2] = layer;
  report_fetch(block, thread, texture, at);
}

bool can_address(const memory::BoundTexture& surface, Geometry geometry) {
  const Layout layout = layout_of(geometry, false);
  return layout == surface.layout || (layout == Layout::kPlane && surface.layout != Layout::kLine);
}

struct SurfacePlace {
  const memory::BoundTexture* surface = nullptr;
  std::byte* bytes = nullptr;  // Null if the access is dropped.
};

SurfacePlace locate(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, SurfaceForm form,
                    std::array<std::int64_t, 3> at, AccessKind kind) {
  const memory::BoundTexture* surface = object_of(block, thread, handle);
  if (surface == nullptr || !can_address(*surface, form.geometry)) return {};
  if (!surface->is_surface) fail(block, thread, Code::kIllegalAddress, "a surface access through a texture object");
  const numerics::Level& level = surface->levels[0];
  const std::int64_t step = form.is_formatted ? surface->texel_bytes() : form.bytes;
  if (!form.is_formatted) {
    if ((at[0] & (step - 1)) != 0)
      fail(block, thread, Code::kMisalignedAddress, "a surface access whose x is not a multiple of its size");
    at[0] >>= std::countr_zero(form.bytes);
  }
  if (form.geometry != Geometry::k3d) at[2] = static_cast<std::uint32_t>(at[2]);
  const std::int64_t limits[] = {static_cast<std::int64_t>(level.pitch) / step, level.size[1], level.size[2]};
  for (int axis = 0; axis < 3; ++axis) {
    if (at[axis] >= 0 && at[axis] < limits[axis]) continue;
    if (form.out_of_range == OutOfRange::kTrap)
      fail(block, thread, Code::kIllegalAddress, "a surface access outside its array");
    if (form.out_of_range == OutOfRange::kZero || limits[axis] == 0) return {};
    at[axis] = at[axis] < 0 ? 0 : limits[axis] - 1;
  }
  std::byte* bytes = level.data + at[2] * level.slice + at[1] * level.pitch + at[0] * step;
  exec::Block::of(block).observers().notify(&observe::BlockObserver::on_native_access, thread,
                                            observe::NativeAccess{bytes, static_cast<std::uint32_t>(step), kind});
  return {surface, bytes};
}

template <typename T>
T combine(SurfaceOp op, bool is_signed, T old, T operand) {
  using Signed = std::make_signed_t<T>;
  const bool is_less = is_signed ? static_cast<Signed>(operand) < static_cast<Signed>(old) : operand < old;
  switch (op) {
    case SurfaceOp::kAdd:
      return old + operand;
    case SurfaceOp::kMin:
      return is_less ? operand : old;
    case SurfaceOp::kMax:
      return is_less ? old : operand;
    case SurfaceOp::kAnd:
      return old & operand;
    default:
      return old | operand;
  }
}

template <typename T>
void reduce(std::byte* bytes, SurfaceOp op, bool is_signed, T operand) {
  const std::atomic_ref cell(*reinterpret_cast<T*>(bytes));
  T old = cell.load();
  while (!cell.compare_exchange_weak(old, combine(op, is_signed, old, operand))) {
  }
}

}  // namespace

[[gnu::flatten]] std::uint64_t sample_texture(const BlockContext* block, std::uint32_t thread, std::uint64_t handle,
                                              std::uint32_t form, std::uint32_t layer, std::uint32_t offsets, float x,
                                              float y, float z, float level) {
  const auto how = std::bit_cast<FetchForm>(form);
  const memory::BoundTexture* texture = sampled_texture(block, thread, handle, how);
  if (texture == nullptr) return 0;
  if (how.pair == 0 && is_observed(block)) report_sample(block, thread, *texture, {x, y, z}, layer, offsets);
  if (texture->layout == Layout::kPlane && !texture->is_mipmapped && (layer | offsets) == 0) {
    return numerics::sample_plane(*texture, x, y, how.pair);
  }
  const std::int32_t fixed =
      how.level_from == LevelFrom::kBase ? 0 : numerics::fixed_level(level) + texture->level_bias;
  return numerics::sample(*texture, {{x, y, z}, layer, unpack(offsets), fixed, how.pair});
}

std::uint64_t gather_texture(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, std::uint32_t form,
                             std::uint32_t layer, std::uint32_t offsets, float x, float y, float z) {
  const auto how = std::bit_cast<FetchForm>(form);
  const memory::BoundTexture* texture = sampled_texture(block, thread, handle, how);
  if (texture && how.pair == 0 && is_observed(block)) report_sample(block, thread, *texture, {x, y, z}, layer, offsets);
  return texture ? numerics::gather(*texture, {{x, y, z}, layer, unpack(offsets), 0, how.pair}, how.channel) : 0;
}

[[gnu::flatten]] std::uint64_t load_texture(const BlockContext* block, std::uint32_t thread, std::uint64_t handle,
                                            std::uint32_t form, std::int32_t x, std::int32_t y, std::int32_t z,
                                            std::uint32_t level) {
  const auto how = std::bit_cast<FetchForm>(form);
  const memory::BoundTexture* texture = object_of(block, thread, handle);
  if (texture == nullptr || texture->layout != layout_of(how.geometry, false)) return 0;
  if (how.level_from == LevelFrom::kOperand) return numerics::load_from_level(*texture, {x, y, z}, level, how.pair);
  if (how.pair == 0 && is_observed(block)) report_fetch(block, thread, *texture, {1.0 * x, 1.0 * y, 1.0 * z});
  return numerics::load_texel(*texture, {x, y, z}, how.pair);
}

float level_from_gradients(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, float dx_x,
                           float dx_y, float dy_x, float dy_y) {
  const memory::BoundTexture* texture = object_of(block, thread, handle);
  if (texture == nullptr || texture->levels.size() == 1) return 0;
  if (texture->layout == Layout::kVolume || texture->layout == Layout::kCube) {
    refuse(block, thread, "gradients on a mipmapped 3D texture or cubemap");
  }
  return static_cast<float>(numerics::level_of_gradients(*texture, {dx_x, dx_y}, {dy_x, dy_y})) / 256;
}

std::uint32_t query_size(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, std::uint32_t axis,
                         std::uint32_t level) {
  const memory::BoundTexture* object = object_of(block, thread, handle);
  if (object == nullptr || level >= object->levels.size()) return 0;
  const auto [width, height, slices] = object->levels[level].size;
  const bool counts_cubes = object->layout == Layout::kCube && !object->is_surface;
  const bool has_slices = object->is_layered || object->layout == Layout::kVolume ||
                          (object->layout == Layout::kCube && object->is_surface);
  const std::int32_t last = has_slices ? slices / (counts_cubes ? 6 : 1) : 0;
  return (object->layout == Layout::kLine ? std::array{width, last, 0} : std::array{width, height, last})[axis];
}

std::uint64_t load_surface(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, std::uint64_t form,
                           std::int32_t x, std::int32_t y, std::int32_t z) {
  const auto how = std::bit_cast<SurfaceForm>(form);
  std::uint64_t bits = 0;
  if (const std::byte* bytes = locate(block, thread, handle, how, {x, y, z}, AccessKind::kLoad).bytes) {
    std::memcpy(&bits, bytes + how.pair * sizeof bits, std::min<std::size_t>(how.bytes, sizeof bits));
  }
  return bits;
}

void write_surface(const BlockContext* block, std::uint32_t thread, std::uint64_t handle, std::uint64_t form,
                   std::int32_t x, std::int32_t y, std::int32_t z, std::uint64_t low, std::uint64_t high) {
  const auto how = std::bit_cast<SurfaceForm>(form);
  const auto [surface, bytes] = locate(block, thread, handle, how, {x, y, z},
                                       how.op == SurfaceOp::kMove ? AccessKind::kStore : AccessKind::kAtomic);
  if (bytes == nullptr) return;
  const auto words = std::bit_cast<std::array<std::uint32_t, 4>>(std::array{low, high});
  if (how.op != SurfaceOp::kMove) {
    if (how.is_formatted && surface->texel_bytes() != how.bytes)
      refuse(block, thread, "sured.p on texels of another size");
    const bool is_signed = how.is_formatted ? surface->encodings[0] == numerics::Encoding::kS32 : how.is_signed;
    how.bytes == 4 ? reduce(bytes, how.op, is_signed, words[0]) : reduce(bytes, how.op, is_signed, low);
  } else if (how.is_formatted) {
    for (std::size_t channel = 0; channel < surface->channels; ++channel) {
      const std::uint32_t code = numerics::encode_store(surface->encodings[channel], words[channel]);
      std::memcpy(bytes + channel * surface->channel_bytes, &code, surface->channel_bytes);
    }
  } else {
    std::memcpy(bytes, words.data(), how.bytes);
  }
}

}  // namespace twinwarp::sim
