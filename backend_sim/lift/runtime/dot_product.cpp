// How an H100 sums each kind of product. Some forms are not its tensor cores' own, and ptxas builds them from others.
#include "backend_sim/lift/runtime/dot_product.h"

#include <bit>
#include <cmath>
#include <limits>

#include "backend_sim/numerics/soft_float.h"

namespace twinwarp::sim {
namespace {

using namespace numerics;

constexpr Adder kSingleAdder = {25, -133, kSingle, Rounding::kTowardZero};
constexpr Adder kHalfAdder = {25, -21, kHalf, Rounding::kNearestEven};
constexpr Adder kSingleAdderOfBytes = {13, -133, {8, 13}, Rounding::kTowardZero};
constexpr Adder kHalfAdderOfBytes = {13, -21, kHalf, Rounding::kNearestEven};

const Adder& adder_for(Element sum) { return sum == Element::kF16 ? kHalfAdder : kSingleAdder; }

std::uint64_t encode_sum(const Product& product, double sum) {
  const Format format = type_of(product.d).format;
  return to_bits(format, round_to(format, sum, Rounding::kNearestEven));
}

std::uint64_t of_integers(const Product& product, Factors a, Factors b, std::uint64_t c) {
  double sum = static_cast<std::int32_t>(c);
  for (std::size_t k = 0; k < a.size(); ++k) {
    sum += product.has(Product::kXor) ? static_cast<double>(a[k].value != b[k].value) : a[k].value * b[k].value;
  }
  using Limits = std::numeric_limits<std::int32_t>;
  if (product.has(Product::kSaturate)) sum = std::clamp<double>(sum, Limits::min(), Limits::max());
  return static_cast<std::uint32_t>(static_cast<std::int64_t>(sum));
}

// Of several NaNs, B's comes first, then the sum's, then A's.
std::uint64_t of_doubles(const Product& product, Factors a, Factors b, std::uint64_t c) {
  for (std::size_t k = 0; k < a.size(); ++k) {
    const Bits left = std::isnan(std::bit_cast<double>(c)) ? 0 : std::bit_cast<Bits>(a[k].value);
    c = multiply_add(kDouble, std::bit_cast<Bits>(b[k].value), left, c, static_cast<Rounding>(product.rounding));
  }
  return c;
}

Steps steps_of_wide_types(const Product& product) {
  const bool is_halved = product.unit == Unit::kWmma && product.a == Element::kTf32;
  return {adder_for(std::max(product.c, product.d)), is_halved ? 4 : product.stored_k()};
}

const Adder& adder_of_bytes(const Product& product) {
  return product.d == Element::kF16 ? kHalfAdderOfBytes : kSingleAdderOfBytes;
}

std::uint64_t in_steps(const Product& product, Factors a, Factors b, std::uint64_t c) {
  const auto [adder, step] = steps_of_wide_types(product);
  double sum = decode(product.c, c).value;
  for (std::size_t k = 0; k < a.size(); k += step) {
    sum = add_products(adder, a.subspan(k, step), b.subspan(k, step), held_in(adder.result, sum));
  }
  return encode_sum(product, sum);
}

std::uint64_t of_bytes(const Product& product, Factors a, Factors b, std::uint64_t c) {
  return encode_sum(product, add_products(adder_of_bytes(product), a, b, decode(product.c, c)));
}

// The low halves of the registers make one step on f16, and the high halves another. C is added last.
std::uint64_t of_widened_bytes(const Product& product, Factors a, Factors b, std::uint64_t c) {
  const Adder& adder = adder_for(product.d);
  const std::size_t count = a.size() / 2;
  double sum = 0;
  for (std::size_t half = 0; half < 2; ++half) {
    Number left[16], right[16];
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t k = i / 2 * 4 + half * 2 + i % 2;
      left[i] = held_in(kHalf, a[k].value);
      right[i] = held_in(kHalf, b[k].value);
    }
    sum = add_products(adder, {left, count}, {right, count}, held_in(adder.result, sum));
  }
  return add(adder.result, to_bits(adder.result, sum), c, Rounding::kNearestEven);
}

// Ordinary arithmetic in f32, which holds each product exactly. C is added last.
std::uint64_t of_quad_pairs(const Product& product, Factors a, Factors b, std::uint64_t c) {
  double sum = 0;
  const auto add_term = [&](double term) {
    sum = to_number(kSingle, add(kSingle, to_bits(kSingle, sum), to_bits(kSingle, term), Rounding::kNearestEven)).value;
  };
  for (std::size_t k = 0; k < a.size(); ++k) add_term(a[k].value * b[k].value);
  add_term(decode(product.c, c).value);
  return encode_sum(product, sum);
}

}  // namespace

Number decode(Element element, std::uint64_t bits) {
  const ElementType& type = type_of(element);
  if (element == Element::kF64) return {std::bit_cast<double>(bits), 0};
  if (type.is_float()) return to_number(type.format, bits >> (type.bits - type.format.bits()));
  const std::uint64_t sign = type.is_signed() ? std::uint64_t{1} << (type.bits - 1) : 0;
  return {static_cast<double>(static_cast<std::int64_t>((bits ^ sign) - sign)), 0};
}

DotProduct dot_product_of(const Product& product) {
  if (product.d == Element::kS32) return of_integers;
  if (product.d == Element::kF64) return of_doubles;
  if (product.unit == Unit::kQuadPairs) return of_quad_pairs;
  if (type_of(product.a).bits != 8) return in_steps;
  return product.unit == Unit::kWgmma ? of_bytes : of_widened_bytes;
}

std::optional<Steps> steps_of(const Product& product) {
  const DotProduct dot = dot_product_of(product);
  if (dot == in_steps) return steps_of_wide_types(product);
  if (dot == of_bytes) return Steps{adder_of_bytes(product), product.stored_k()};
  return std::nullopt;
}

}  // namespace twinwarp::sim
