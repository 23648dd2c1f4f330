// Scalar IR as C++ expressions, with no LLVM header. A value knows its signedness, so `>>`, `<` and `/` mean what they
// do in C. Both sides of an operator have the type of the left one.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

namespace llvm {
class Value;
}

namespace twinwarp::sim::ir {

class Builder;

struct Scalar {
  enum class Kind : std::uint8_t { kUnsigned, kSigned, kFloat, kPointer };
  Kind kind = Kind::kUnsigned;
  unsigned bits = 0;

  constexpr bool is_float() const { return kind == Kind::kFloat; }
  constexpr bool is_signed() const { return kind == Kind::kSigned; }
  constexpr Scalar with_bits(unsigned width) const { return {kind, width}; }
  constexpr std::uint64_t top_bit() const { return std::uint64_t{1} << (bits - 1); }
  // An integer type's limits, extended to 64 bits.
  constexpr std::uint64_t min_value() const { return is_signed() ? -top_bit() : 0; }
  constexpr std::uint64_t max_value() const { return is_signed() ? top_bit() - 1 : 2 * top_bit() - 1; }

  friend constexpr bool operator==(Scalar, Scalar) = default;
};

constexpr Scalar unsigned_of(unsigned bits) { return {Scalar::Kind::kUnsigned, bits}; }
constexpr Scalar signed_of(unsigned bits) { return {Scalar::Kind::kSigned, bits}; }

constexpr Scalar kBool = unsigned_of(1), kU8 = unsigned_of(8), kU16 = unsigned_of(16), kU32 = unsigned_of(32),
                 kU64 = unsigned_of(64), kS32 = signed_of(32), kS64 = signed_of(64);
constexpr Scalar kF32 = {Scalar::Kind::kFloat, 32}, kF64 = {Scalar::Kind::kFloat, 64};
constexpr Scalar kPointer = {Scalar::Kind::kPointer, 64};

class Term;

class Value {
 public:
  Value() = default;
  Value(Builder& builder, llvm::Value* raw, Scalar type) : builder_(&builder), raw_(raw), type_(type) {}

  bool exists() const { return raw_ != nullptr; }
  Builder& builder() const { return *builder_; }
  llvm::Value* raw() const { return raw_; }
  Scalar type() const { return type_; }
  unsigned width() const { return type_.bits; }
  std::optional<std::uint64_t> known() const;  // The bits, if the value is an integer constant.

  Value like(const Term& term) const;  // Converts the term to this value's type.
  Value to(Scalar type) const;         // A C-style conversion. A float must fit the target integer.
  Value as(Scalar type) const;         // A bitcast.
  Value bits() const { return as(unsigned_of(width())); }
  Value as_signed() const { return as(signed_of(width())); }

 private:
  Builder* builder_ = nullptr;
  llvm::Value* raw_ = nullptr;
  Scalar type_;
};

using Values = std::vector<Value>;

// A value, or a literal that takes the type of the other operand.
class Term : public std::variant<Value, std::int64_t, double> {
 public:
  Term(Value value) : variant(value) {}
  Term(std::integral auto number) : variant(static_cast<std::int64_t>(number)) {}
  Term(double number) : variant(number) {}
};

Value operator+(Value a, const Term& b);
Value operator-(Value a, const Term& b);
Value operator*(Value a, const Term& b);
Value operator/(Value a, const Term& b);  // Integer division must be defined for these operands.
Value operator%(Value a, const Term& b);
Value operator&(Value a, const Term& b);
Value operator|(Value a, const Term& b);
Value operator^(Value a, const Term& b);
Value operator<<(Value a, const Term& count);  // The count is less than the width.
Value operator>>(Value a, const Term& count);
Value operator-(Value a);
Value operator~(Value a);
inline Value operator!(Value a) { return ~a; }

// A comparison is the set of outcomes for which it holds.
enum Outcome : unsigned { kEqual = 1, kGreater = 2, kLess = 4, kUnordered = 8 };
Value compare(unsigned outcomes, Value a, const Term& b);
inline Value operator==(Value a, const Term& b) { return compare(kEqual, a, b); }
inline Value operator!=(Value a, const Term& b) { return compare(kLess | kGreater | kUnordered, a, b); }
inline Value operator<(Value a, const Term& b) { return compare(kLess, a, b); }
inline Value operator<=(Value a, const Term& b) { return compare(kLess | kEqual, a, b); }
inline Value operator>(Value a, const Term& b) { return compare(kGreater, a, b); }
inline Value operator>=(Value a, const Term& b) { return compare(kGreater | kEqual, a, b); }
inline Value is_nan(Value a) { return compare(kUnordered, a, 0); }

Value select(Value condition, const Term& yes, const Term& no);  // At least one of the two is a value.

// For floats, these ignore a NaN operand, and order -0 below +0.
Value min(Value a, const Term& b);
Value max(Value a, const Term& b);
Value abs(Value a);

// Clamps a float to the range from +0 to 1, and makes a NaN 0.
Value saturate_to_unit(Value a);
bool is_saturated_to_unit(Value a);  // Whether it is visibly such a result.

Value fma(Value a, const Term& b, const Term& c);
Value sqrt(Value a);
Value copysign(Value magnitude, Value sign);
Value floor(Value a);
Value ceil(Value a);
Value trunc(Value a);
Value round_even(Value a);

// Conversions between the bits of an f16 and an f32, to nearest even. A NaN is quieted, and keeps its payload.
Value from_half(Value bits);
Value to_half(Value single);

Value count_ones(Value a);
Value leading_zeros(Value a);
Value trailing_zeros(Value a);
Value reverse_bits(Value a);
Value funnel_left(Value high, Value low, Value count);  // The count wraps.
Value funnel_right(Value high, Value low, Value count);

// The first part is the least significant.
Values split(Value whole, unsigned parts);
// The field at that index from the low end, extended to the type of `word`.
Value field(Value word, unsigned index, unsigned width);
Value join(const Values& parts);

}  // namespace twinwarp::sim::ir
