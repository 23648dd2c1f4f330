#include "core/dispatch/binding.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <memory_resource>

#include "core/dispatch/array_argument.h"
#include "core/dispatch/host_arrays.h"
#include "core/dispatch/match.h"
#include "core/dispatch/spelling.h"
#include "core/runtime/state.h"
#include "core/tooling/arguments.h"

namespace twinwarp::internal::dispatch {
namespace {

using enum Type::Kind;

// Encodes the rank, memory kind, contiguity and constness of an argument as one number.
std::size_t form_of(const Argument& argument) {
  std::size_t form = 0;
  if (argument.array != nullptr) {
    form = argument.array->shape.size() + 1;
    for (const bool bit :
         {argument.memory != nullptr, argument.array->contiguous, is_dense(*argument.array, signature::Order::kLeft)}) {
      form = form * 2 + std::size_t{bit};
    }
  }
  return form * 2 + std::size_t{argument.is_const};
}

template <typename T>
T load(const void* from, std::size_t bytes = sizeof(T)) {
  T value{};
  std::memcpy(&value, from, bytes);
  return value;
}

// On x86-64 a long double holds every 64-bit integer, so a conversion rounds once at most.
long double number_of(const Argument& argument) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  const std::uint32_t size = argument.type.size;
  if (argument.type.kind == kFloat)
    return size == sizeof(float) ? load<float>(argument.value) : load<double>(argument.value);
  const auto bits = load<std::uint64_t>(argument.value, size);
  if (argument.type.kind == kUnsigned || argument.type.kind == kBool) return bits;
  const unsigned spare = 64 - size * 8;
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

// Converts to a 16-bit float with this many fraction bits, rounding to nearest even.
std::uint16_t narrow_float(long double number, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const unsigned infinity = 0x7fffU >> fraction_bits << fraction_bits;
  const unsigned sign = std::signbit(number) ? 0x8000 : 0;
  if (std::isnan(number)) return 0x7fff;
  const int exponent = std::max(std::ilogb(number), 1 - bias);
  if (exponent > bias) return sign | infinity;
  // The leading bit, and a carry out of the fraction, each add one to the exponent.
  const auto significand = static_cast<unsigned>(std::rint(std::ldexp(std::fabs(number), fraction_bits - exponent)));
  return sign | (((exponent + bias - 1) << fraction_bits) + significand);
}

// Returns whether the type can represent the number.
bool store_number(Type wanted, long double number, std::byte* to) {
  const auto store = [&](auto value) { std::memcpy(to, &value, wanted.size); };
  if (wanted == type_of<double>()) {
    store(static_cast<double>(number));
    return true;
  }
  if (wanted == type_of<float>()) {
    store(static_cast<float>(number));
    return std::isinf(load<float>(to)) == std::isinf(number);
  }
  if (wanted.kind == kFloat || wanted.kind == kBfloat) {
    const int fraction_bits = wanted.kind == kFloat ? 10 : 7;
    store(narrow_float(number, fraction_bits));
    return !std::isfinite(number) || (load<std::uint16_t>(to) & 0x7fff) != narrow_float(INFINITY, fraction_bits);
  }
  store(number < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(number))
                   : static_cast<std::uint64_t>(number));
  if (wanted.kind == kBool) return number == 0 || number == 1;
  const std::uint64_t max_unsigned = ~std::uint64_t{} >> (64 - wanted.size * 8);
  const std::uint64_t max_signed = max_unsigned / 2;
  return number <= (wanted.kind == kSigned ? max_signed : max_unsigned) &&
         number >= (wanted.kind == kUnsigned ? 0 : -1.0L - max_signed);
}

// Returns a reason like `write_array`. The only struct that a number converts to is a complex number.
std::optional<std::string> write_number(Type wanted, const Argument& argument, std::byte* to) {
  const Type part = wanted.kind == kAggregate ? Type{kFloat, wanted.size / 2} : wanted;
  const bool is_complex = argument.type.kind == kAggregate;
  for (std::size_t index = 0; index < (is_complex ? 2 : 1); ++index) {
    const long double number = is_complex ? load<std::array<double, 2>>(argument.value).at(index) : number_of(argument);
    if (!store_number(part, number, to + index * part.size))
      return fmt::format("is {:.20g}, which {} cannot hold", number, to_string(part));
  }
  return std::nullopt;
}

}  // namespace

Binding::Binding(const runtime::DeviceState& device, std::span<const Argument> arguments, const Overload& overload,
                 Kernel kernel)
    : device_(device),
      overload_(overload),
      kernel_(std::move(kernel)),
      is_direct_(overload.formals.size() == overload.kernel.parameters.size()) {
  for (const Argument& argument : arguments) {
    const Formal& formal = overload.formals[keys_.size()];
    keys_.push_back({argument.type, argument.pointee, form_of(argument), std::string(argument.name),
                     std::string(argument.extension)});
    has_host_array_ = has_host_array_ || is_host_array(argument);
    is_direct_ = is_direct_ && !has_host_array_ && !formal.array && !needs_conversion(formal, argument) &&
                 tooling::fits(formal.parameter, argument) && (argument.array == nullptr || argument.array->contiguous);
  }
}

bool Binding::serves(const runtime::DeviceState& device, std::span<const Argument> arguments) const {
  return &device == &device_ && std::ranges::equal(keys_, arguments, [](const Key& key, const Argument& argument) {
    return key.type == argument.type && key.pointee == argument.pointee && key.form == form_of(argument) &&
           key.name == argument.name && key.extension == argument.extension;
  });
}

// Threads that raise one kernel's limit at once must not lower it for each other.
void Binding::allow_shared(std::uint32_t bytes) const {
  const auto is_allowed = [&] { return bytes <= kernel_.resources().max_dynamic_shared_bytes; };
  if (bytes == 0 || is_allowed()) return;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!is_allowed()) kernel_.allow_dynamic_shared(bytes);
}

LaunchConfig Binding::spread(std::uint64_t threads, std::uint32_t shared_bytes) const {
  std::uint64_t last = last_spread_.load(std::memory_order_relaxed);
  if (last == 0 || last >> 32 != shared_bytes) {
    allow_shared(shared_bytes);
    last = std::uint64_t{shared_bytes} << 32 | kernel_.best_block_size(shared_bytes);
    last_spread_.store(last, std::memory_order_relaxed);
  }
  const auto block = std::max(static_cast<std::uint32_t>(last), 1U);
  // An oversized grid stays oversized, so that the launch rejects it.
  const std::uint64_t blocks = std::min<std::uint64_t>((threads - 1) / block + 1, UINT32_MAX);
  return {.grid = static_cast<std::uint32_t>(blocks), .block = block, .shared_bytes = shared_bytes};
}

void Binding::launch(const Stream& stream, const LaunchConfig& config, std::span<const Argument> arguments) const {
  for (const Argument& argument : arguments) {
    if (argument.memory != nullptr)
      Access::state(stream)->require_device(*Access::state(*argument.memory)->device, "array");
  }
  allow_shared(config.shared_bytes);
  if (is_direct_) return kernel_.launch_arguments(stream, config, arguments);
  convert_and_launch(stream, config, arguments);
}

void Binding::convert_and_launch(const Stream& stream, const LaunchConfig& config,
                                 std::span<const Argument> arguments) const {
  std::optional<HostArrays> host_arrays;
  if (has_host_array_) host_arrays.emplace(stream, overload_.formals, arguments);

  std::array<std::byte, 4096> stack;  // Enough for most kernels to launch with no allocation.
  std::pmr::monotonic_buffer_resource arena(stack.data(), stack.size());
  const std::vector<Parameter>& parameters = overload_.kernel.parameters;
  const std::size_t bytes = parameters.back().offset + parameters.back().type.size;
  auto* packed = static_cast<std::byte*>(std::memset(arena.allocate(bytes), 0, bytes));

  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    const Formal& formal = overload_.formals[index];
    std::byte* to = packed + formal.parameter.offset;
    std::optional<std::string> refusal;
    bool is_number = false;
    if (argument.array != nullptr) {
      refusal = write_array(formal, is_host_array(argument) ? host_arrays->copy_of(index) : *argument.array, to);
    } else if (argument.value == nullptr) {
      refusal = "has no value";
    } else if (needs_conversion(formal, argument)) {
      is_number = true;
      refusal = write_number(formal.parameter.type, argument, to);
    } else {
      std::memcpy(to, argument.value, formal.parameter.type.size);
    }
    if (!refusal) continue;
    const auto other = is_host_array(argument) ? host_arrays->overlapped_by(index) : std::nullopt;
    if (other) refusal = fmt::format("overlaps argument {}, so it keeps its layout, and {}", *other + 1, *refusal);
    Error::Details details{
        .code = Code::kInvalidValue,
        .cause = fmt::format("argument {} of kernel '{}' {}", index + 1, overload_.kernel.name, *refusal),
        .remedy = fmt::format("{}The kernel is {}.", other ? "Pass a copy of one of them. " : "",
                              describe_overload(overload_))};
    if (is_number) throw tooling::ArgumentOverflowError(std::move(details));
    throw Error(std::move(details));
  }

  std::pmr::vector<Argument> slots(&arena);
  slots.reserve(parameters.size());
  for (const Parameter& parameter : parameters)
    slots.push_back({.type = parameter.type, .value = packed + parameter.offset});
  kernel_.launch_arguments(stream, config, slots);
  if (host_arrays) host_arrays->write_back();
}

}  // namespace twinwarp::internal::dispatch
