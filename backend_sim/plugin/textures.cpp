#include "backend_sim/plugin/textures.h"

#include "backend_sim/device/state.h"

namespace twinwarp::sim::plugin {
namespace {

using backend::ArrayShape;
using backend::TexelFormat;
using numerics::Encoding;
using numerics::Layout;

// The levels lie one after another.
std::size_t bytes_before(const ArrayShape& shape, unsigned level) {
  constexpr std::size_t kAlignment = 16;
  std::size_t bytes = 0;
  for (unsigned index = 0; index < level; ++index) {
    const ArrayShape each = shape.level(index);
    bytes += round_up(each.row_bytes() * each.rows() * each.slices(), kAlignment);
  }
  return bytes;
}

class Array final : public backend::Array {
 public:
  Array(device::DeviceState& device, const ArrayShape& shape)
      : memory(device.allocate(bytes_before(shape, std::max(shape.levels, 1U)), MemoryKind::kDevice,
                               memory::Visibility::kArray)),
        address(memory->address()),
        shape(shape) {}
  Array(const Array& whole, unsigned level)
      : address(whole.address + bytes_before(whole.shape, level)), shape(whole.shape.level(level)) {}

  static const Array& of(const backend::Array& array) { return static_cast<const Array&>(array); }

  std::unique_ptr<backend::Array> level(unsigned index) override { return std::make_unique<Array>(*this, index); }

  const std::unique_ptr<backend::Allocation> memory;  // Null for a mipmap level.
  const Address address;
  const ArrayShape shape;
};

backend::BoxCorner in_memory(const backend::BoxCorner& corner) {
  if (corner.array == nullptr) return corner;
  const Array& array = Array::of(*corner.array);
  const std::size_t pitch = array.shape.row_bytes(), rows = array.shape.rows();
  return {
      .address = array.address + (corner.z * rows + corner.y) * pitch + corner.x_bytes, .pitch = pitch, .rows = rows};
}

Encoding encoding_of(const TexelFormat& format, bool normalizes) {
  if (format.kind == TexelFormat::Kind::kFloat) return format.bits == 16 ? Encoding::kHalf : Encoding::kSingle;
  const bool is_signed = format.kind == TexelFormat::Kind::kSigned;
  if (format.bits == 32) return is_signed ? Encoding::kS32 : Encoding::kU32;
  constexpr Encoding kNarrow[2][2][2] = {
      {{Encoding::kU8, Encoding::kS8}, {Encoding::kU16, Encoding::kS16}},
      {{Encoding::kUnorm8, Encoding::kSnorm8}, {Encoding::kUnorm16, Encoding::kSnorm16}}};
  return kNarrow[normalizes][format.bits == 16][is_signed];
}

numerics::Level level_at(std::byte* data, std::size_t width, std::size_t rows, std::size_t slices, std::size_t pitch) {
  const auto narrow = [](std::size_t size) { return static_cast<std::int32_t>(std::max<std::size_t>(size, 1)); };
  return {data, {narrow(width), narrow(rows), narrow(slices)}, pitch, pitch * rows};
}

void bind_array(memory::BoundTexture& texture, const memory::AddressSpace& memory, const Array& array,
                const std::optional<backend::TextureView>& view) {
  const ArrayShape& shape = array.shape;
  texture.is_layered = shape.is_layered;
  texture.is_mipmapped = shape.levels != 0;
  if (shape.is_cubemap) texture.layout = Layout::kCube;
  if (!shape.is_cubemap && !shape.is_layered && shape.depth != 0) texture.layout = Layout::kVolume;
  if (shape.height == 0 && (shape.is_layered || texture.is_surface)) texture.layout = Layout::kLine;

  const unsigned last_level = std::min(std::max(shape.levels, 1U) - 1, view ? view->last_level : ~0U);
  for (unsigned index = std::min(view ? view->first_level : 0, last_level); index <= last_level; ++index) {
    const Array level(array, index);
    std::size_t first = 0, last = level.shape.slices() - 1;
    if (view && shape.is_layered) {
      last = std::min<std::size_t>(last, view->last_layer);
      first = std::min<std::size_t>(last, view->first_layer);
      if (shape.is_cubemap && (first != 0 || last + 1 != shape.depth))
        texture.unsupported = "a view of some of a cubemap's layers";
    }
    const std::size_t pitch = level.shape.row_bytes(), rows = level.shape.rows();
    texture.levels.push_back(level_at(memory.locate(level.address + first * rows * pitch, 1), level.shape.width, rows,
                                      last - first + 1, pitch));
  }
}

// Memory that the device cannot access stays unbound, so that a fetch faults the kernel and not the host.
void bind_memory(memory::BoundTexture& texture, device::DeviceState& device, const backend::TextureSource& source) {
  texture.layout = source.pitch ? Layout::kPlane : Layout::kLine;
  const std::size_t pitch = source.pitch.value_or(0), rows = std::max<std::size_t>(source.height, 1);
  const Address end = source.address + (rows - 1) * pitch + source.width * source.format.bytes();
  const auto region = device.memory().find(source.address);
  if (!region || (end > region->start + region->bytes && !device.memory().contains(end))) return;
  texture.levels = {level_at(device.memory().locate(source.address, 1), source.width, rows, 1, pitch)};
  if (!source.pitch && source.width == 0) texture.levels[0].size[0] = 0;
}

void set_format(memory::BoundTexture& texture, const TexelFormat& format, bool normalizes) {
  texture.channels = format.channels;
  texture.channel_bytes = format.bits / 8;
  texture.encodings.fill(encoding_of(format, normalizes));
}

void set_sampling(memory::BoundTexture& texture, const backend::Sampling& sampling) {
  if (sampling.is_srgb && texture.encodings[0] == Encoding::kUnorm8) {
    std::fill_n(texture.encodings.begin(), texture.channels == 4 ? 3 : 1, Encoding::kSrgb8);
  }
  std::ranges::transform(texture.encodings, sampling.border, texture.border.begin(), numerics::encode_border);
  std::ranges::transform(sampling.address_modes, texture.edges.begin(), [&](backend::AddressMode mode) {
    const bool holds =
        sampling.has_normalized_coordinates || texture.layout == Layout::kCube || mode == backend::AddressMode::kBorder;
    return holds ? static_cast<numerics::Edge>(mode) : numerics::Edge::kClamp;
  });
  texture.is_normalized = sampling.has_normalized_coordinates || texture.is_mipmapped;
  texture.blends_texels = sampling.blends_texels;
  texture.blends_levels = sampling.blends_levels && texture.is_mipmapped;
  texture.level_bias = numerics::fixed_level(sampling.level_bias);
  texture.min_level = numerics::fixed_level(sampling.min_level);
  texture.max_level = numerics::fixed_level(sampling.max_level);
  texture.is_anisotropic = sampling.anisotropy > 1;
  if (sampling.is_seamless && texture.layout == Layout::kCube && texture.blends_texels)
    texture.unsupported = "seamless filtering of a cubemap";
  if (is_integer(texture.encodings[0]) && (texture.blends_texels || texture.blends_levels)) {
    texture.unsupported = "linear filtering of texels that are read as integers";
  }
}

class TextureObject final : public backend::TextureObject {
 public:
  TextureObject(device::DeviceState& device, memory::BoundTexture texture)
      : device_(device), texture_(std::move(texture)) {
    device.queue().check();
    handle_ = device.textures().add(texture_);
  }

  ~TextureObject() override {
    device_.queue().drain();  // Programs destroy an object straight after the launch that uses it.
    device_.textures().remove(handle_);
  }

  std::uint64_t handle() const override { return handle_; }

 private:
  device::DeviceState& device_;
  memory::BoundTexture texture_;
  std::uint64_t handle_ = 0;
};

class Textures final : public backend::Textures {
 public:
  explicit Textures(device::DeviceState& device) : device_(device) {}

  std::unique_ptr<backend::Array> create_array(const ArrayShape& shape) override;
  void copy(backend::Stream& stream, const backend::BoxCopy& box) override;
  std::unique_ptr<backend::TextureObject> create_texture(const backend::TextureSource& source,
                                                         const backend::Sampling& sampling) override;
  std::unique_ptr<backend::TextureObject> create_surface(const backend::Array& array) override;

 private:
  device::DeviceState& device_;
};

std::unique_ptr<backend::Array> Textures::create_array(const ArrayShape& shape) {
  return std::make_unique<Array>(device_, shape);
}

void Textures::copy(backend::Stream& stream, const backend::BoxCopy& box) {
  const backend::BoxCorner to = in_memory(box.to), from = in_memory(box.from);
  const bool slices_join = to.rows == box.rows && from.rows == box.rows;
  const backend::Rows rows{box.row_bytes, slices_join ? box.rows * box.slices : box.rows, to.pitch, from.pitch};
  for (std::size_t z = 0; z < (slices_join ? 1 : box.slices); ++z) {
    const Address target = to.address + z * to.rows * to.pitch, source = from.address + z * from.rows * from.pitch;
    if (to.pitch == rows.bytes && from.pitch == rows.bytes) {
      stream.copy(target, source, rows.bytes * rows.count);
    } else {
      stream.copy_rows(target, source, rows);
    }
  }
}

std::unique_ptr<backend::TextureObject> Textures::create_texture(const backend::TextureSource& source,
                                                                 const backend::Sampling& sampling) {
  memory::BoundTexture texture;
  TexelFormat format = source.format;
  if (source.array != nullptr) {
    const Array& array = Array::of(*source.array);
    format = source.view ? source.view->format : array.shape.format;
    bind_array(texture, device_.memory(), array, source.view);
  } else {
    bind_memory(texture, device_, source);
  }
  set_format(texture, format, sampling.normalizes_texels);
  set_sampling(texture, sampling);
  return std::make_unique<TextureObject>(device_, std::move(texture));
}

std::unique_ptr<backend::TextureObject> Textures::create_surface(const backend::Array& array) {
  memory::BoundTexture surface;
  surface.is_surface = true;
  surface.edges.fill(numerics::Edge::kClamp);
  bind_array(surface, device_.memory(), Array::of(array), std::nullopt);
  set_format(surface, Array::of(array).shape.format, false);
  return std::make_unique<TextureObject>(device_, std::move(surface));
}

}  // namespace

std::unique_ptr<backend::Textures> make_textures(device::DeviceState& device) {
  return std::make_unique<Textures>(device);
}

}  // namespace twinwarp::sim::plugin
