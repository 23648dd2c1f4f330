// The texture unit's addressing and filtering.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend_sim/numerics/texel.h"

namespace twinwarp::sim::numerics {

// A plain 1D array is a plane with one row. kLine is for linear memory, and for the layers of a layered 1D array.
enum class Layout : std::uint8_t { kLine, kPlane, kVolume, kCube };
enum class Edge : std::uint8_t { kWrap, kClamp, kMirror, kBorder };

struct Level {
  std::byte* data;
  std::array<std::int32_t, 3> size;  // The last entry counts slices, layers or faces.
  std::size_t pitch, slice;          // In bytes.
};

struct Texture {
  Layout layout = Layout::kPlane;
  std::uint32_t channels = 1, channel_bytes = 1;
  std::array<Encoding, 4> encodings{};
  std::array<Edge, 3> edges{};
  std::array<std::uint32_t, 4> border{};  // The border colour, encoded like a texel.
  bool is_normalized = false, is_mipmapped = false;
  bool blends_texels = false, blends_levels = false;
  std::int32_t level_bias = 0, min_level = 0, max_level = 0;  // In 256ths.
  std::vector<Level> levels;

  std::uint32_t texel_bytes() const { return channels * channel_bytes; }
};

struct Fetch {
  std::array<float, 3> at;
  std::uint32_t layer;
  std::array<std::int32_t, 3> offset;
  std::int32_t level;  // In 256ths, with the bias.
  unsigned pair;       // Which half of the four results is wanted.
};

// Converts a level of detail to 256ths.
std::int32_t fixed_level(float level);
// The level of detail for a line or a plane, before the bias.
std::int32_t level_of_gradients(const Texture& texture, std::array<float, 2> dx, std::array<float, 2> dy);

// Each of these returns two results, the first in the low half.
std::uint64_t sample(const Texture& texture, const Fetch& fetch);
// A fast path of `sample`, for a plane with no mipmaps, layer or offset.
std::uint64_t sample_plane(const Texture& texture, float x, float y, unsigned pair);
std::uint64_t gather(const Texture& texture, const Fetch& fetch, unsigned channel);
// The last index is a slice or a layer. Out of range, load_texel returns 0 and load_from_level clamps.
std::uint64_t load_texel(const Texture& texture, std::array<std::int32_t, 3> index, unsigned pair);
std::uint64_t load_from_level(const Texture& texture, std::array<std::int32_t, 3> index, std::uint32_t level,
                              unsigned pair);

}  // namespace twinwarp::sim::numerics
