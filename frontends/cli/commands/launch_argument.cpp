#include "frontends/cli/commands/launch_argument.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "core/system/files.h"
#include "core/tooling/arguments.h"
#include "core/tooling/environment.h"
#include "frontends/cli/options/command.h"
#include "support/text.h"

namespace twinwarp::cli::commands {
namespace {

using enum Type::Kind;
using Bits = std::optional<std::uint64_t>;

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

Bits integer_bits(std::string_view text, Type type) {
  const bool negative = take_prefix(text, "-");
  const int base = take_prefix(text, "0x") || take_prefix(text, "0X") ? 16 : 10;
  const Bits magnitude = internal::to_number<std::uint64_t>(text, base);
  const std::uint64_t all_ones = ~std::uint64_t{0} >> (64 - type.size * 8);
  const std::uint64_t max_positive = type.kind == kSigned ? all_ones / 2 : all_ones;
  const std::uint64_t max_negative = type.kind == kUnsigned ? 0 : all_ones / 2 + 1;
  if (!magnitude || *magnitude > (negative ? max_negative : max_positive)) return std::nullopt;
  return negative ? -*magnitude : *magnitude;
}

// Rounds to 8 significant bits, ties to even, and returns the upper half of that float.
std::uint16_t to_bfloat(double value) {
  constexpr int kFractionBits = 7;
  constexpr int kMinExponent = -126;
  if (std::isfinite(value) && value != 0) {
    const double step = std::ldexp(1.0, std::max(std::ilogb(value), kMinExponent) - kFractionBits);
    value = std::nearbyint(value / step) * step;
  }
  return std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> 16;
}

Bits float_bits(std::string_view text, Type type) {
  if (type.size == sizeof(float)) {
    const auto value = internal::to_number<float>(text);
    return value ? Bits(std::bit_cast<std::uint32_t>(*value)) : std::nullopt;
  }
  const auto value = internal::to_number<double>(text);
  if (!value) return std::nullopt;
  if (type.size == sizeof(double)) return std::bit_cast<std::uint64_t>(*value);
  const bool is_bfloat = type.kind == kBfloat;
  const auto bits = is_bfloat ? to_bfloat(*value) : std::bit_cast<std::uint16_t>(static_cast<_Float16>(*value));
  const bool overflows = std::isfinite(*value) && (bits & 0x7fff) == (is_bfloat ? 0x7f80 : 0x7c00);
  return overflows ? std::nullopt : Bits(bits);
}

// Returns nullopt if the text is not a value of the type.
Bits number_bits(std::string_view text, Type type) {
  if (type.kind == kPointer || type.kind == kAggregate || type.size == 0 || type.size > sizeof(std::uint64_t))
    return std::nullopt;
  take_prefix(text, "+");
  if (type.kind == kBool) {
    const std::optional<bool> is_on = internal::tooling::to_switch(text);
    return is_on ? Bits(*is_on) : std::nullopt;
  }
  if (type.kind == kFloat || type.kind == kBfloat) return float_bits(text, type);
  const Bits integer = integer_bits(text, type);
  // PTX's `.b32` does not say what it holds, so the way that the number is written decides.
  const bool written_as_float = type.kind == kUnknown && type.size > 1 && text.find('.') != std::string_view::npos;
  return written_as_float ? float_bits(text, type) : integer;
}

// "F.npy:DTYPE:SHAPE", read from the right, since a path may hold colons.
void parse_output(LaunchArgument& argument, std::string_view text) {
  const auto shape_at = text.rfind(':');
  const auto dtype_at = text.substr(0, shape_at).rfind(':');
  if (dtype_at == std::string_view::npos) {
    throw UsageError(fmt::format("'out:{}' needs a dtype and a shape, as in out:c.npy:float32:64x64", text));
  }
  const std::string_view dtype = text.substr(dtype_at + 1, shape_at - dtype_at - 1);
  argument.path = text.substr(0, dtype_at);
  argument.array.dtype = npy::Dtype::named(dtype);
  if (!argument.is_array()) throw UsageError(fmt::format("'{}' is not one of {}", dtype, npy::Dtype::all_names()));
  argument.array.shape = parse_counts(text.substr(shape_at + 1), "a shape", INT64_MAX);
  if (!argument.array.size_in_bytes()) throw UsageError(fmt::format("the shape of '{}' is too large", argument.path));
  npy::require_fits_in_memory(*argument.array.size_in_bytes(), argument.path);
}

}  // namespace

LaunchArgument LaunchArgument::parse(std::string_view word) {
  LaunchArgument argument;
  const bool is_both = take_prefix(word, "inout:");
  argument.is_input = is_both || take_prefix(word, "in:");
  argument.is_output = is_both || (!argument.is_input && take_prefix(word, "out:"));

  if (argument.is_input) {
    argument.path = word;
    argument.array = npy::parse_npy(internal::text_of(internal::system::SharedBytes::map(argument.path).bytes), word);
  } else if (argument.is_output) {
    parse_output(argument, word);
  } else {
    argument.number = word;
  }
  return argument;
}

void LaunchArgument::fit(const KernelInfo& kernel, const internal::tooling::CallParameter& formal, std::size_t index) {
  const Parameter& parameter = formal.parameter;
  if (!is_array()) {
    if (const Bits bits = formal.rank ? std::nullopt : number_bits(number, parameter.type)) {
      value = *bits;
      return;
    }
    const bool wants_array = parameter.type.kind == kPointer || formal.rank;
    internal::tooling::throw_wrong_argument(
        kernel, parameter, index,
        fmt::format("'{}'{}", number, wants_array ? " (an array starts with in:, inout: or out:)" : ""));
  }

  const npy::Dtype& dtype = *array.dtype;
  const std::size_t rank = array.shape.size();
  // A parameter with a shape counts in elements, so the dtype must match exactly.
  const bool fits = formal.rank
                        ? formal.rank == rank && parameter.pointee == dtype.scalar && formal.parts == dtype.parts
                        : internal::tooling::fits(parameter, {type_of<void*>(), dtype.scalar});
  if (!fits) {
    const std::string axes = formal.rank ? fmt::format(" of rank {}", rank) : "";
    internal::tooling::throw_wrong_argument(kernel, parameter, index,
                                            fmt::format("'{}', an array of {}{}", path, dtype.name, axes));
  }
}

}  // namespace twinwarp::cli::commands
