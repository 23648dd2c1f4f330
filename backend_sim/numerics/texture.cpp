// Floats here are only compared, or scaled and multiplied as doubles that hold the result exactly.
#include "backend_sim/numerics/texture.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "backend_sim/numerics/format.h"

namespace twinwarp::sim::numerics {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

constexpr int32_t kOutside = -1;

// A NaN and a subnormal count as 0.
float zero_if_nan_or_subnormal(float x) {
  const uint32_t rest = std::bit_cast<uint32_t>(x) & kSingle.nan();
  return rest < kSingle.min_normal() || rest > kSingle.infinity() ? 0 : x;
}

int64_t floor_of(double x) {
  const auto whole = static_cast<int64_t>(x);
  return whole - (x < static_cast<double>(whole));
}

// How many bits of a normalized coordinate's fraction count.
int fraction_bits(const Level& level) {
  const int32_t longest = std::max({level.size[0], level.size[1], level.size[2]});
  return longest <= 8192 ? 21 : longest <= 65536 ? 22 : 23;
}

// A coordinate in 512ths of a texel, rounded down.
int64_t fixed_position(float at, const Level& level, int axis, bool is_normalized) {
  constexpr float kFar = 1 << 24;  // From here on all floats are even, so they wrap and mirror alike.
  const double x = std::clamp(zero_if_nan_or_subnormal(at), -kFar, kFar);
  if (!is_normalized) return floor_of(x * 512);
  const int bits = fraction_bits(level);
  return static_cast<int64_t>(static_cast<__int128>(floor_of(x * (1 << bits))) * level.size[axis] >> (bits - 9));
}

// Whether the coordinate is in [0, 2^17), where fixed_position needs none of its special cases.
bool is_plain(float at) { return std::bit_cast<uint32_t>(at) < std::bit_cast<uint32_t>(131072.0F); }

int64_t plain_position(float at, const Texture& texture, int axis) {
  if (!texture.is_normalized) return static_cast<int64_t>(at * 512);
  const Level& level = texture.levels[0];
  const int bits = fraction_bits(level);
  return static_cast<int64_t>(at * static_cast<float>(1 << bits)) * level.size[axis] >> (bits - 9);
}

bool is_normal(uint32_t single) {
  return (single & kSingle.nan()) - kSingle.min_normal() < kSingle.infinity() - kSingle.min_normal();
}

int32_t resolve(int64_t index, int32_t size, Edge edge) {
  if (index >= 0 && index < size) return static_cast<int32_t>(index);
  if (edge == Edge::kBorder) return kOutside;
  if (edge == Edge::kClamp) return index < 0 ? 0 : size - 1;
  const int64_t period = edge == Edge::kWrap ? size : 2 * int64_t{size};
  const int64_t folded = index % period + (index % period < 0 ? period : 0);
  return static_cast<int32_t>(folded < size ? folded : period - 1 - folded);
}

// Two neighbours along an axis, and the weight of the second in 256ths.
struct Span {
  int32_t index[2];
  uint32_t weight;
};

// A fetch after its layer or cube face has been selected.
struct SamplePoint {
  std::array<float, 3> at;
  std::array<int32_t, 3> offset;
  std::array<Edge, 3> edges;
  int axes;
  int32_t slice;
  bool is_normalized;

  int64_t position(const Level& level, int axis) const {
    return fixed_position(at[axis], level, axis, is_normalized) + int64_t{512} * offset[axis];
  }

  int32_t nearest(const Level& level, int axis) const {
    if (axis >= axes) return axis == 2 ? slice : 0;
    return resolve(position(level, axis) >> 9, level.size[axis], edges[axis]);
  }

  Span around(const Level& level, int axis) const {
    if (axis >= axes) return {{nearest(level, axis), nearest(level, axis)}, 0};
    const int32_t size = level.size[axis];
    const int64_t from = ((position(level, axis) + 1) >> 1) - 128;
    const bool is_clamped = edges[axis] == Edge::kClamp && (from < 0 || from >= int64_t{256} * (size - 1));
    return {{resolve(from >> 8, size, edges[axis]), resolve((from >> 8) + 1, size, edges[axis])},
            is_clamped ? 0 : static_cast<uint32_t>(from & 255)};
  }
};

// The direction has been scaled, so that its longest axis is about 1. Ties go to z and then to y, and a NaN loses.
void project_on_cube(SamplePoint& point) {
  const auto bits = [](float v) { return std::bit_cast<uint32_t>(v); };
  const auto magnitude = [&](float v) -> uint32_t { return bits(zero_if_nan_or_subnormal(v)) & kSingle.nan(); };
  int axis = 2;
  int64_t best = -1;
  for (int i = 0; i < 3; ++i) {
    const bool is_nan = (bits(point.at[i]) & kSingle.nan()) > kSingle.infinity();
    point.at[i] =
        std::clamp(zero_if_nan_or_subnormal(point.at[i]), -1.0F, 1.0F);  // A subnormal's reciprocal is infinite.
    if (is_nan || magnitude(point.at[i]) < best) continue;
    best = magnitude(point.at[i]);
    axis = i;
  }
  const auto [x, y, z] = point.at;
  const bool is_back = point.at[axis] < 0;
  const float across[] = {is_back ? z : -z, x, is_back ? -x : x};
  const float down[] = {-y, is_back ? -z : z, -y};
  constexpr int32_t kOne = 1 << 22;
  const auto on_face = [](float v) { return static_cast<float>(floor_of(double{v} * kOne) + kOne) / (2 * kOne); };
  point.at = {on_face(across[axis]), on_face(down[axis])};
  point.slice += 2 * axis + is_back;
}

SamplePoint sample_point_of(const Texture& texture, const Fetch& fetch) {
  SamplePoint point{fetch.at, fetch.offset, texture.edges, 2, 0, texture.is_normalized};
  const uint32_t slices = texture.levels[0].size[2];
  if (texture.layout == Layout::kCube) {
    point.slice = static_cast<int32_t>(6 * std::min(fetch.layer, std::max(slices / 6, 1U) - 1));
    point.is_normalized = true;
    project_on_cube(point);
  } else if (texture.layout == Layout::kVolume) {
    point.axes = 3;
  } else {
    point.axes = texture.layout == Layout::kLine ? 1 : 2;
    point.slice = static_cast<int32_t>(std::min(fetch.layer, slices - 1));
  }
  return point;
}

// Null for the border.
const std::byte* texel_at(const Texture& texture, const Level& level, int32_t x, int32_t y, int32_t z) {
  if ((x | y | z) < 0) return nullptr;
  return level.data + z * level.slice + y * level.pitch + std::size_t{texture.texel_bytes()} * x;
}

template <typename T>
uint32_t load(const std::byte* texel, unsigned channel) {
  T code;
  std::memcpy(&code, texel + channel * sizeof code, sizeof code);
  return code;
}

uint32_t code_of(const Texture& texture, const std::byte* texel, unsigned channel) {
  if (texel == nullptr) return texture.border[channel];
  if (texture.channel_bytes == 4) return load<uint32_t>(texel, channel);
  return texture.channel_bytes == 1 ? load<std::uint8_t>(texel, channel) : load<std::uint16_t>(texel, channel);
}

// A channel that the format lacks reads 0.
uint64_t read_pair(const Texture& texture, unsigned pair, auto read) {
  const unsigned first = 2 * pair;
  if (first >= texture.channels) return 0;
  return read(first) | (texture.channels > 1 ? uint64_t{read(first + 1)} << 32 : 0);
}

uint64_t read_texel(const Texture& texture, const std::byte* texel, unsigned pair) {
  return read_pair(texture, pair, [&](unsigned channel) {
    const uint32_t code = code_of(texture, texel, channel);
    return texture.channel_bytes == 4 ? code : read_point(texture.encodings[channel], code);
  });
}

const std::byte* nearest_texel(const Texture& texture, const Level& level, const SamplePoint& point) {
  return texel_at(texture, level, point.nearest(level, 0), point.nearest(level, 1), point.nearest(level, 2));
}

uint32_t share(uint32_t whole, uint32_t weight) { return (whole * weight + 128) >> 8; }

// The texels of a blend. A level's weight is split along z, then x, then y.
class Footprint {
 public:
  explicit Footprint(const Texture& texture) : texture_(texture) {}

  void add_level(const Level& level, const SamplePoint& point, uint32_t weight) {
    if (!texture_.blends_texels) {
      texels_[count_].fill(nearest_texel(texture_, level, point));
      quads_[count_++] = {.weights = {weight}, .takes_part = {true}};
      return;
    }
    const Span x = point.around(level, 0), y = point.around(level, 1), z = point.around(level, 2);
    const uint32_t near = share(weight, 256 - z.weight);
    add_quad(level, x, y, z.index[0], near);
    if (z.weight != 0) add_quad(level, x, y, z.index[1], weight - near);
  }

  uint32_t blend_channel(unsigned channel) {
    for (std::size_t q = 0; q < count_; ++q) {
      for (int i = 0; i < 4; ++i) quads_[q].codes[i] = code_of(texture_, texels_[q][i], channel);
    }
    return blend(texture_.encodings[channel], {quads_, count_});
  }

 private:
  void add_quad(const Level& level, const Span& x, const Span& y, int32_t z, uint32_t weight) {
    const uint32_t right = share(weight, x.weight), left = weight - right;
    const uint32_t first = share(left, 256 - y.weight), last = share(right, y.weight);
    for (int i = 0; i < 4; ++i) texels_[count_][i] = texel_at(texture_, level, x.index[i & 1], y.index[i >> 1], z);
    quads_[count_++] = {.weights = {first, right - last, left - first, last},
                        .takes_part = {true, x.weight != 0, y.weight != 0, x.weight != 0 && y.weight != 0}};
  }

  const Texture& texture_;
  std::size_t count_ = 0;
  Quad quads_[4];
  std::array<const std::byte*, 4> texels_[4];
};

// The mipmap level, in 256ths. Its fraction is the weight of the next level.
int32_t chosen_level(const Texture& texture, int32_t wanted) {
  if (texture.levels.size() == 1) return 0;
  const int32_t last = 256 * (static_cast<int32_t>(texture.levels.size()) - 1);
  const int32_t level = std::clamp(std::min(std::max(wanted, texture.min_level), texture.max_level), 0, last);
  return texture.blends_levels ? level : (level + 128) & ~255;
}

}  // namespace

int32_t fixed_level(float level) {
  return static_cast<int32_t>(std::clamp(zero_if_nan_or_subnormal(level), -256.0F, 256.0F) * 256);
}

[[gnu::noinline]] uint64_t sample(const Texture& texture, const Fetch& fetch) {
  SamplePoint point = sample_point_of(texture, fetch);
  const int32_t chosen = chosen_level(texture, fetch.level);
  const Level* level = &texture.levels[chosen >> 8];
  if (!texture.blends_texels && !texture.blends_levels) {
    return read_texel(texture, nearest_texel(texture, *level, point), fetch.pair);
  }
  const uint32_t next = chosen & 255;
  Footprint footprint(texture);
  footprint.add_level(level[0], point, 256 - next);
  if (next != 0) footprint.add_level(level[1], point, next);
  return read_pair(texture, fetch.pair, [&](unsigned channel) { return footprint.blend_channel(channel); });
}

[[gnu::flatten]] uint64_t sample_plane(const Texture& texture, float x, float y, unsigned pair) {
  const Level& level = texture.levels[0];
  const bool is_inside = is_plain(x) && is_plain(y);
  const int64_t half = texture.blends_texels ? 255 : 0;
  const int64_t across = is_inside ? plain_position(x, texture, 0) - half : -1;
  const int64_t down = is_inside ? plain_position(y, texture, 1) - half : -1;
  const uint32_t a = texture.blends_texels ? across >> 1 & 255 : 0, b = texture.blends_texels ? down >> 1 & 255 : 0;
  if ((across | down) < 0 || (across >> 9) + (a != 0) >= level.size[0] || (down >> 9) + (b != 0) >= level.size[1]) {
    return sample(texture, {.at = {x, y}, .pair = pair});
  }
  const std::byte* texel = level.data + (down >> 9) * level.pitch + (across >> 9) * texture.texel_bytes();
  if (!texture.blends_texels) return read_texel(texture, texel, pair);
  return read_pair(texture, pair, [&](unsigned channel) {
    const uint32_t code = code_of(texture, texel, channel);
    const Encoding encoding = texture.encodings[channel];
    if ((a | b) == 0 && encoding == Encoding::kSingle && is_normal(code)) return code;
    const std::size_t right = a != 0 ? texture.texel_bytes() : 0, below = b != 0 ? level.pitch : 0;
    const uint32_t last = share(a, b);
    const Quad quad{{code, code_of(texture, texel + right, channel), code_of(texture, texel + below, channel),
                     code_of(texture, texel + below + right, channel)},
                    {256 - a - b + last, a - last, b - last, last},
                    {true, true, true, true}};
    return blend(encoding, {&quad, 1});
  });
}

// The four corners go anticlockwise from the lower left.
uint64_t gather(const Texture& texture, const Fetch& fetch, unsigned channel) {
  if (channel >= texture.channels) return 0;
  const SamplePoint point = sample_point_of(texture, fetch);
  const Level& level = texture.levels[0];
  const Span x = point.around(level, 0), y = point.around(level, 1);
  const auto corner = [&](unsigned column) -> uint64_t {
    const std::byte* texel = texel_at(texture, level, x.index[column], y.index[1 - fetch.pair], point.slice);
    return read_gathered(texture.encodings[channel], code_of(texture, texel, channel));
  };
  return corner(fetch.pair) | corner(1 - fetch.pair) << 32;
}

[[gnu::flatten]] uint64_t load_texel(const Texture& texture, std::array<int32_t, 3> index, unsigned pair) {
  const Level& texels = texture.levels[0];
  for (int axis = 0; axis < 3; ++axis) {
    if (index[axis] < 0 || index[axis] >= texels.size[axis]) return 0;
  }
  return read_texel(texture, texel_at(texture, texels, index[0], index[1], index[2]), pair);
}

uint64_t load_from_level(const Texture& texture, std::array<int32_t, 3> index, uint32_t level, unsigned pair) {
  if (level >= texture.levels.size()) return 0;
  const Level& texels = texture.levels[level];
  if (texture.layout != Layout::kVolume && index[2] < 0) index[2] = texels.size[2];  // A layer is unsigned.
  for (int axis = 0; axis < 3; ++axis) index[axis] = resolve(index[axis], texels.size[axis], Edge::kClamp);
  return read_texel(texture, texel_at(texture, texels, index[0], index[1], index[2]), pair);
}

}  // namespace twinwarp::sim::numerics
