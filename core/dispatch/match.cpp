#include "core/dispatch/match.h"

#include <algorithm>

#include "core/dispatch/array_argument.h"
#include "core/dispatch/spelling.h"
#include "core/signature/scalar_types.h"
#include "core/tooling/arguments.h"
#include "core/tooling/literal.h"

namespace twinwarp::internal::dispatch {
namespace {

using enum Type::Kind;

// Best first.
enum class Fit {
  kExact,
  kStrided,     // A contiguous array, as a strided type.
  kDecayed,     // An array as a pointer.
  kRepacked,    // A host array that is reordered during the upload.
  kPromoted,    // A number, to a wider type of its kind.
  kConverted,   // Any other number, or bytes of which one side does not know the type.
  kToDouble,    // A literal, to the next kind of number at its widest.
  kRecast,      // A literal, to any other kind.
  kOutOfOrder,  // A device array in the wrong order. It is chosen only to be rejected with the reason.
  kNone,
};

// Between equal fits, the one that adds no const wins.
using Rank = std::pair<Fit, bool>;

bool is_integer(Type type) { return type.kind == kSigned || type.kind == kUnsigned; }
bool is_real(Type type) { return type.kind == kFloat && type.size >= sizeof(float); }
bool is_number(Type type) { return type.size <= sizeof(double) && (is_integer(type) || is_real(type)); }

// Compares by name, except for scalars, so that `long` matches `long long`.
bool is_same(const Formal& formal, Type given, const Argument& argument) {
  const auto scalar = signature::scalar_named(formal.element);
  if (scalar && scalar->kind != kInteger && scalar->size != 0) return *scalar == given;
  return same_name(spell_element(argument), formal.element);
}

bool is_complex(const Formal& formal) {
  return same_name("complex<float>", formal.element) || same_name("complex<double>", formal.element);
}

// Ranks a literal that does not have the parameter's type. PTX's `.b32` may be a float or an integer, so it accepts
// none.
Fit literal_fit(const Formal& formal, Type given) {
  const Type wanted = formal.parameter.type;
  if (is_complex(formal)) return given.kind == kAggregate ? Fit::kPromoted : Fit::kRecast;
  if (given.kind == kAggregate || wanted.size > sizeof(double)) return Fit::kNone;
  if (wanted.kind == kFloat || wanted.kind == kBfloat) {
    if (given.kind == kFloat) return wanted.size == sizeof(float) ? Fit::kPromoted : Fit::kConverted;
    return wanted.size == sizeof(double) ? Fit::kToDouble : Fit::kRecast;
  }
  if (given.kind == kFloat) return Fit::kNone;
  if (is_integer(wanted) || wanted.kind == kInteger) return wanted == type_of<int>() ? Fit::kPromoted : Fit::kConverted;
  return wanted.kind == kBool ? Fit::kRecast : Fit::kNone;
}

Fit value_fit(const Formal& formal, const Argument& argument) {
  const Type wanted = formal.parameter.type;
  const Type given = argument.type;
  if (wanted.size == given.size && is_same(formal, given, argument)) return Fit::kExact;
  if (tooling::is_literal(argument)) return literal_fit(formal, given);
  if (needs_conversion(formal, argument)) {
    if (is_real(given) && !is_real(wanted)) return Fit::kNone;
    return wanted.kind == given.kind && wanted.size > given.size ? Fit::kPromoted : Fit::kConverted;
  }
  if (is_complex(formal)) return Fit::kNone;
  const bool both_named = !formal.element.empty() && !argument.name.empty();
  if (both_named && (given.kind == kAggregate || wanted.kind == kAggregate)) return Fit::kNone;
  return tooling::fits(formal.parameter, argument) ? Fit::kConverted : Fit::kNone;
}

Fit element_fit(const Formal& formal, const Argument& argument) {
  const Type wanted = formal.parameter.pointee;
  const Type given = argument.pointee;
  if (is_same(formal, given, argument)) return Fit::kExact;
  if (is_complex(formal) && given.kind != kUnknown) return Fit::kNone;
  const bool is_raw = given.kind == kUnknown || given == type_of<std::uint8_t>();
  if (wanted.kind == kAggregate && given.kind != kAggregate && !is_raw) return Fit::kNone;
  // A struct with no name is known by its size alone.
  if (argument.name.empty() && given.kind == kAggregate) {
    const bool sizes_differ = wanted.kind == kAggregate && wanted.size != 0 && wanted.size != given.size;
    if (sizes_differ || (wanted.size != 0 && signature::scalar_named(formal.element))) return Fit::kNone;
  }
  // Floats may go to a `float4*`, but an array with a shape counts its elements, so they must be the same.
  if (formal.array) {
    const bool are_records = argument.name.empty() && given.kind == kAggregate && wanted.kind == kAggregate;
    return are_records && (wanted.size == 0 || wanted.size == given.size) ? Fit::kConverted : Fit::kNone;
  }
  const bool is_typed = !formal.element.empty() && wanted.kind != kUnknown && given.kind != kUnknown;
  if (is_typed && !argument.name.empty() && (given.kind == kAggregate || wanted.kind == kAggregate)) return Fit::kNone;
  return tooling::fits(formal.parameter, argument) ? Fit::kConverted : Fit::kNone;
}

Fit order_fit(const Formal& formal, const Argument& argument) {
  if (formal.array && formal.array->extents.size() != argument.array->shape.size()) return Fit::kNone;
  const signature::Order order = order_of(formal);
  if (order == signature::Order::kStrided) return Fit::kStrided;
  if (!is_dense(*argument.array, order)) return argument.memory != nullptr ? Fit::kOutOfOrder : Fit::kRepacked;
  return formal.array ? Fit::kExact : Fit::kDecayed;
}

Rank rank_of(const Formal& formal, const Argument& argument) {
  const bool wants_address = formal.array || formal.parameter.type.kind == kPointer;
  const bool gives_address = argument.type.kind == kPointer;
  if (!gives_address) return {wants_address ? Fit::kNone : value_fit(formal, argument), false};
  // PTX alone does not tell a pointer from a 64-bit integer.
  if (!wants_address && !formal.element.empty()) return {Fit::kNone, false};
  if (argument.is_const && !formal.is_const && !formal.element.empty()) return {Fit::kNone, false};
  const Fit shape = argument.array != nullptr ? order_fit(formal, argument) : formal.array ? Fit::kNone : Fit::kExact;
  return {std::max(shape, element_fit(formal, argument)), formal.is_const && !argument.is_const};
}

// Returns nothing if the overload cannot take the arguments.
std::optional<std::vector<Rank>> ranks_of(const Overload& overload, std::span<const Argument> arguments) {
  if (overload.formals.size() != arguments.size()) return std::nullopt;
  std::vector<Rank> ranks;
  for (const Formal& formal : overload.formals) {
    if (ranks.emplace_back(rank_of(formal, arguments[ranks.size()])).first == Fit::kNone) return std::nullopt;
  }
  return ranks;
}

}  // namespace

bool needs_conversion(const Formal& formal, const Argument& argument) {
  const Type wanted = formal.parameter.type;
  if (tooling::is_literal(argument)) return wanted != argument.type;
  return is_number(wanted) && is_number(argument.type) && wanted != argument.type;
}

Overloads best_overloads(const Overloads& overloads, std::span<const Argument> arguments) {
  std::vector<std::pair<const Overload*, std::vector<Rank>>> viable;
  for (const Overload* overload : overloads) {
    if (auto ranks = ranks_of(*overload, arguments)) viable.emplace_back(overload, *std::move(ranks));
  }
  Overloads best;
  for (const auto& candidate : viable) {
    const auto beats_it = [&](const auto& other) {
      return other.second != candidate.second && std::ranges::equal(other.second, candidate.second, std::less_equal());
    };
    if (std::ranges::none_of(viable, beats_it)) best.push_back(candidate.first);
  }
  return best;
}

bool takes(const Overload& overload, std::span<const Argument> arguments) {
  return ranks_of(overload, arguments).has_value();
}

bool takes_unconverted(const Overload& overload, std::span<const Argument> arguments) {
  const auto ranks = ranks_of(overload, arguments);
  return ranks && std::ranges::all_of(*ranks, [](Rank rank) { return rank.first <= Fit::kRepacked; });
}

}  // namespace twinwarp::internal::dispatch
