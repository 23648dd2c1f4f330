// The level of detail from gradients. The texture unit uses 10-bit floats and an octagonal norm. This model matches it
// to within 2/256 of a level. Every double here is exact.
#include <algorithm>
#include <bit>

#include "backend_sim/numerics/format.h"
#include "backend_sim/numerics/texture.h"
#include "backend_sim/numerics/texture_tables.h"

namespace twinwarp::sim::numerics {
namespace {

using Gradient = std::array<double, 2>;

constexpr int kBits = 10;

double magnitude(double x) { return x < 0 ? -x : x; }

// The largest power of two that does not exceed the magnitude of x.
double binade(double x) { return std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) & kDouble.infinity()); }

// Moves x `nudge` units away from zero, and truncates it to a multiple of `unit`.
double quantize(double x, double unit, double nudge = 0) {
  return x == 0 ? 0 : static_cast<double>(static_cast<std::int64_t>(x / unit + (x < 0 ? -nudge : nudge))) * unit;
}

double last_bit(double x) { return binade(x) / (1 << (kBits - 1)); }
double cut(double x) { return quantize(x, last_bit(x)); }
double times(double x, double factor) { return cut(quantize(x * factor, last_bit(x) * binade(factor), 0.5)); }

double plus(double a, double b) {
  const double unit = last_bit(std::max(magnitude(a), magnitude(b))) / 2;
  return cut(quantize(a, unit) + quantize(b, unit));
}

double length(const Gradient& gradient) {
  const auto [shorter, longer] = std::minmax({magnitude(gradient[0]), magnitude(gradient[1])});
  return plus(longer, times(shorter, 11.0 / 32));
}

Gradient in_texels(std::array<float, 2> gradient, const Level& level) {
  constexpr float kSteepest = 1e30F;
  const auto scale = [&](int axis) {
    const bool is_nan = (std::bit_cast<std::uint32_t>(gradient[axis]) & kSingle.nan()) > kSingle.infinity();
    return is_nan ? 0 : times(cut(std::clamp(gradient[axis], -kSteepest, kSteepest)), level.size[axis]);
  };
  return {scale(0), scale(1)};
}

}  // namespace

std::int32_t level_of_gradients(const Texture& texture, std::array<float, 2> dx, std::array<float, 2> dy) {
  const Gradient across = in_texels(dx, texture.levels[0]), down = in_texels(dy, texture.levels[0]);
  const auto diagonal = [&](double sign) {
    return length(
        {times(plus(across[0], sign * down[0]), 11.0 / 16), times(plus(across[1], sign * down[1]), 11.0 / 16)});
  };
  const auto longest =
      std::bit_cast<std::uint64_t>(std::max({length(across), length(down), diagonal(1), diagonal(-1)}));
  const int exponent = static_cast<int>(longest >> kDouble.fraction_bits) - kDouble.bias();
  return 256 * exponent + kLog2Fraction[longest >> (kDouble.fraction_bits - 8) & 255];
}

}  // namespace twinwarp::sim::numerics
