#include "backend_sim/lift/instructions/special_functions.h"

#include <array>
#include <cmath>

#include "backend_sim/ir/look_up.h"
#include "backend_sim/lift/vocabulary.h"
#include "backend_sim/numerics/format.h"
#include "backend_sim/numerics/sfu_tables.h"

namespace twinwarp::sim::lift::instructions::sfu {
namespace {

using namespace numerics::sfu;
using numerics::Format;
using numerics::kDouble;
using numerics::kSingle;

constexpr Format kUpperWord = {kDouble.exponent_bits, kDouble.fraction_bits - 32};
constexpr int kFractionBits = kSingle.fraction_bits;
constexpr std::uint32_t kFractionMask = kSingle.min_normal() - 1;

// An interpolated value has 41 bits. It is kept as (high << kBaseShift) + low, so that the arithmetic stays in 32 bits.
struct Interpolation {
  Value high, low;
  int scale;

  // The value in fixed point, with that many fraction bits.
  Value fixed(int bits) const { return (high + (low >> kBaseShift).bits()) >> (scale - kBaseShift - bits); }
  // The value in units of 2^-scale.
  Value exact() const { return high.as_signed().to(kF64) * (1 << kBaseShift) + low; }
};

Value add_signed(Value sum, int sign, Value term) { return sign > 0 ? sum + term : sum - term; }

Interpolation interpolate(const Table& table, Value row, Value offset) {
  const Value k = offset & ((1 << kOffsetBits) - 1);
  const Value factors = look_up(table.factors, row);
  const Value slope = factors >> kCurveBits, curve = factors & ((1 << kCurveBits) - 1);
  const Value linear = add_signed(k.like(table.bias), table.shape.slope_sign, slope * (k & ((1 << kBaseShift) - 1)));
  return {add_signed(look_up(table.bases, row), table.shape.slope_sign, slope * (k >> kBaseShift)),
          add_signed(linear, table.shape.curve_sign, curve * truncated_square(k)).as_signed(), table.shape.scale};
}

// Bits above the row index are ignored.
Interpolation interpolate(const Table& table, Value argument) {
  return interpolate(table, argument >> kOffsetBits, argument);
}

Value truncate_to_single(Value wide) {
  constexpr int kLost = kDouble.fraction_bits - kFractionBits;
  return (wide.bits() >> kLost << kLost).as(kF64).to(kF32);
}

Value sign_bit(Value bits) { return bits & kSingle.sign(); }
Value magnitude(Value bits) { return bits & ~kSingle.sign(); }

// The next two functions take and return a word in `format`. Adding a significand raises the exponent by one.

Value reciprocal_word(Value x, Format format) {
  const unsigned point = format.fraction_bits;
  const Value size = magnitude(x), fraction = size << (kFractionBits - point + 1);
  const Value significand = interpolate(kReciprocalTable, fraction).fixed(static_cast<int>(point) + 1);
  const Value result = x.like(2 * format.one() - 2 * format.min_normal()) - (x & format.infinity()) + significand;
  const Value finite = select(result.as_signed() < format.min_normal(), 0, result);
  const Value number = select(size < format.min_normal(), format.infinity(), finite) | sign_bit(x);
  return select(size > format.infinity(), format.nan(), number);
}

// The exponent's parity chooses a half of the table.
Value root_word(Value x, Format format, bool is_reciprocal) {
  const unsigned point = format.fraction_bits;
  const Value from_one = x - format.one();
  const Interpolation sum =
      interpolate(is_reciprocal ? kReciprocalRootTable : kRootTable, from_one << (kFractionBits - point));
  const Value halved = (from_one.as_signed() >> (point + 1) << point).bits();
  Value result;
  if (is_reciprocal) {
    const Value is_power_of_four = (from_one & (2 * format.min_normal() - 1)) == 0;
    const Value significand = select(is_power_of_four, 2 * format.min_normal(), sum.fixed(static_cast<int>(point) + 1));
    result = significand + (format.one() - 2 * format.min_normal()) - halved;
  } else {
    result = sum.fixed(static_cast<int>(point)) + (format.one() - format.min_normal()) + halved;
  }
  // All but the positive normal numbers are rare.
  const Value is_usual = (x + format.min_normal()).as_signed() >= 2 * format.min_normal();
  return x.builder().with_slow_path(is_usual, result, [&] {
    const std::uint64_t of_zero = is_reciprocal ? format.infinity() : 0;
    const Value of_other = select(x == format.infinity(), x.like(of_zero ^ format.infinity()), format.nan());
    return select((x & format.infinity()) == 0, sign_bit(x) | of_zero, of_other);
  });
}

Value upper_word(Value x) { return split(x, 2)[1]; }
Value from_upper_word(Value word) { return join({word.like(0), word}).as(kF64); }

// Any larger angle is a whole number of turns.
Value size_of_angle(Value x) { return select(abs(x) < 0x1p40, abs(x), 0); }

// A 25-bit fraction of a turn.
Value fraction_of(Value turns) { return ((turns - floor(turns)) * 0x1p25).to(kS32).bits(); }

// The multiplication rounds toward zero.
Value turn_of(Value radians) {
  constexpr double kTurnsPerRadian = 0x1.45f306p-3;
  const Value size = size_of_angle(radians), nearest = size * kTurnsPerRadian;
  return fraction_of((nearest.bits() - (fma(size, kTurnsPerRadian, -nearest) < 0)).as(kF32));
}

// The table holds a quarter of a wave.
Value wave(Value x, Value turn, Value sign) {
  const Interpolation sum = interpolate(kSineTable, select((turn & 1 << kFractionBits) != 0, ~turn, turn));
  const Value size = truncate_to_single(sum.exact()) * std::ldexp(1, -sum.scale);
  const Value result = size.bits() | sign_bit(turn << (30 - kFractionBits) ^ sign);
  return select(magnitude(x.bits()) < kSingle.infinity(), result, kSingle.nan()).as(kF32);
}

// One byte each, for every binade of tanh: its first row, the number of row index bits, and the exponent of its unit.
constexpr auto kTanhLayout = [] {
  std::array<std::uint32_t, kTanhBinades.size()> words{};
  std::uint32_t first_row = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = first_row | kTanhBinades[i].row_bits << 8 | (kSingle.bias() - kTanhBinades[i].scale) << 16;
    first_row += 1 << kTanhBinades[i].row_bits;
  }
  return words;
}();

}  // namespace

Value reciprocal(Value x) { return reciprocal_word(x.bits(), kSingle).as(kF32); }
Value root(Value x) { return root_word(x.bits(), kSingle, false).as(kF32); }
Value reciprocal_root(Value x) { return root_word(x.bits(), kSingle, true).as(kF32); }
Value upper_reciprocal(Value x) { return from_upper_word(reciprocal_word(upper_word(x), kUpperWord)); }
Value upper_reciprocal_root(Value x) { return from_upper_word(root_word(upper_word(x), kUpperWord, true)); }

Value exp2(Value x) {
  // A negative fraction is a one's complement. The result for 128 is infinity. Where the conversion overflows, its
  // result is not used.
  const Value cut = (select(x < 128, x, 128) * 0x1p23).to(kS32), whole = cut & ~kFractionMask;
  const Value fixed = max(cut + (cut >> 31), whole).bits();
  const Value significand = interpolate(kExp2Table, fixed).fixed(kFractionBits);
  const Value result = whole.bits() + (kSingle.one() - kSingle.min_normal()) + significand;
  return select(is_nan(x), kSingle.nan(), select(x < -126, 0, result)).as(kF32);
}

Value log2(Value x) {
  constexpr int kLost = kLog2.scale - kLog2FractionBits;
  const Value bits = x.bits();
  Interpolation sum = interpolate(kLog2Table, bits);
  // The SFU negates by one's complement, which is short by one in the last bit.
  sum.low = ((sum.low >> kLost) + (bits < kSingle.one())) << kLost;
  const Value exponent = (bits.as_signed() >> kFractionBits) - kSingle.bias();
  Value result = truncate_to_single(sum.exact() * std::ldexp(1, -sum.scale) + exponent).bits();
  result = select(bits == kSingle.one(), 0, result);
  result = select(bits < kSingle.infinity(), result, select(bits == kSingle.infinity(), bits, kSingle.nan()));
  return select((bits & kSingle.infinity()) == 0, kSingle.sign() | kSingle.infinity(), result).as(kF32);
}

Value sin(Value x) { return wave(x, turn_of(x), x.bits()); }
Value cos(Value x) { return wave(x, turn_of(x) + (1 << kFractionBits), x.bits().like(0)); }
Value sin_of_turns(Value x) { return wave(x, fraction_of(size_of_angle(x)), x.bits()); }
Value cos_of_turns(Value x) { return wave(x, fraction_of(size_of_angle(x)) + (1 << kFractionBits), x.bits().like(0)); }

Value tanh(Value x) {
  const Value size = magnitude(x.bits());
  const Value binade = (size >> kFractionBits).as_signed() - (kSingle.bias() + kFirstTanhExponent);
  const Value layout = look_up(kTanhLayout, binade);
  const Value argument = (size & kFractionMask) >> (size.like(kFractionBits - kOffsetBits) - (layout >> 8 & 7));
  const Interpolation sum = interpolate(kTanhTable, layout + (argument >> kOffsetBits), argument);
  const Value inside = truncate_to_single(sum.exact()) * (layout >> 16 << kFractionBits).as(kF32);
  const Value result = select(binade < 0, size, select(binade < kTanhBinades.size(), inside.bits(), kSingle.one()));
  return select(is_nan(x), kSingle.nan(), result | sign_bit(x.bits())).as(kF32);
}

}  // namespace twinwarp::sim::lift::instructions::sfu
