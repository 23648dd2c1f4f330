// Arrays, and the objects through which kernels sample and write them. All arguments have been checked.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "core/backend_api/backend.h"

namespace twinwarp::backend {

struct TexelFormat {
  enum class Kind { kUnsigned, kSigned, kFloat };
  Kind kind = Kind::kUnsigned;
  unsigned bits = 8;      // Per channel.
  unsigned channels = 1;  // 1, 2 or 4.

  std::size_t bytes() const { return std::size_t{bits} / 8 * channels; }
};

struct ArrayShape {
  TexelFormat format;
  // An unused axis has size 0. The depth of a layered array or a cubemap counts its layers and faces.
  std::size_t width = 0, height = 0, depth = 0;
  bool is_layered = false, is_cubemap = false;
  bool for_surfaces = false, for_gathering = false;
  unsigned levels = 0;  // 0 unless the array is mipmapped.

  // The shape of one level, as a plain array.
  ArrayShape level(unsigned index) const {
    const auto shrink = [&](std::size_t size) { return size == 0 ? 0 : std::max<std::size_t>(size >> index, 1); };
    ArrayShape shape = *this;
    shape.width = shrink(width);
    shape.height = shrink(height);
    shape.depth = is_layered || is_cubemap ? depth : shrink(depth);
    shape.levels = 0;
    return shape;
  }
  std::size_t row_bytes() const { return width * format.bytes(); }
  std::size_t rows() const { return std::max<std::size_t>(height, 1); }
  std::size_t slices() const { return std::max<std::size_t>(depth, 1); }
};

class Array {
 public:
  // Waits for outstanding work.
  virtual ~Array() = default;
  // Returns one level of a mipmapped array. The array must outlive the level.
  virtual std::unique_ptr<Array> level(unsigned index) = 0;
};

// One side of a 3D copy: a position in an array that is not mipmapped, or in linear memory of any kind.
struct BoxCorner {
  const Array* array = nullptr;
  std::size_t x_bytes = 0, y = 0, z = 0;
  Address address = 0;
  std::size_t pitch = 0, rows = 0;  // The layout of one slice of linear memory.
};

struct BoxCopy {
  BoxCorner to, from;
  std::size_t row_bytes, rows, slices;
};

// Some levels and layers of an array, as texels of another format that has the same size.
struct TextureView {
  TexelFormat format;
  unsigned first_level, last_level, first_layer, last_layer;
};

// An array, or linear memory if `array` is null.
struct TextureSource {
  const Array* array = nullptr;
  std::optional<TextureView> view;
  Address address = 0;
  TexelFormat format;
  std::size_t width = 0, height = 0;
  std::optional<std::size_t> pitch;  // Unset for a 1D texture.
};

enum class AddressMode { kWrap, kClamp, kMirror, kBorder };  // The values are CUDA's.

struct Sampling {
  std::array<AddressMode, 3> address_modes{};
  std::array<float, 4> border{};
  bool blends_texels = false, blends_levels = false;
  bool normalizes_texels = false;  // 8- and 16-bit integers are read as normalised floats.
  bool has_normalized_coordinates = false;
  bool is_srgb = false, is_seamless = false;
  bool blends_all_fractions = false;  // Disables the trilinear optimisation, which Hopper does not use anyway.
  unsigned anisotropy = 0;
  float level_bias = 0, min_level = 0, max_level = 0;
};

// A texture or surface object. It does not keep its texels alive.
class TextureObject {
 public:
  virtual ~TextureObject() = default;
  // The handle that kernels use. It is not 0, and is unique among the device's live objects.
  virtual std::uint64_t handle() const = 0;
};

class Textures {
 public:
  virtual ~Textures() = default;
  virtual std::unique_ptr<Array> create_array(const ArrayShape& shape) = 0;
  // Like Stream::copy, with an array on at least one side. The box is not empty.
  virtual void copy(Stream& stream, const BoxCopy& box) = 0;
  virtual std::unique_ptr<TextureObject> create_texture(const TextureSource& source, const Sampling& sampling) = 0;
  // The array is not mipmapped.
  virtual std::unique_ptr<TextureObject> create_surface(const Array& array) = 0;
};

}  // namespace twinwarp::backend
