#include "core/compare/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/compare/elements.h"
#include "core/signature/numba_array.h"
#include "core/symbols/demangle.h"
#include "support/text.h"

namespace twinwarp::internal::compare {
namespace {

using Kind = Type::Kind;

constexpr std::uint64_t kMaxMapParts = 1024;

bool is_scalar(Type type) {
  if (!std::has_single_bit(type.size) || type.size > sizeof(std::uint64_t)) return false;
  return is_floating(type) ? type.size >= 2 : type.kind != Kind::kUnknown && type.kind <= Kind::kPointer;
}

bool looks_floating(Type type, Bytes recorded, Bytes replayed) {
  bool has_number = false;
  for (const Bytes bytes : {recorded, replayed}) {
    for (std::size_t at = 0; type.size != 0 && at + type.size <= bytes.size(); at += type.size) {
      const double value = value_of(type, bits_at(&bytes[at], type.size));
      if (is_extreme(value)) return false;
      has_number = has_number || value != 0;
    }
  }
  return has_number;
}

// Numba passes an array, or a complex number, as several parameters.
std::size_t numba_parameters_for(const symbols::CppType& type) {
  if (type.name != "Array" || type.children.size() < 2) return type.spelling.starts_with("complex") ? 2 : 1;
  return signature::numba_array_words(to_number<std::uint8_t>(type.children[1].spelling).value_or(0));
}

// Returns, for each parameter, the number of the argument that it comes from, from 1.
std::vector<std::size_t> arguments_of(const capture::LaunchT& launch) {
  std::vector<std::size_t> arguments;
  std::size_t argument = 0;
  const symbols::Declaration declaration =
      symbols::parse_function_symbol(launch.symbol).value_or(symbols::Declaration());
  for (const symbols::CppType& type : declaration.parameters)
    arguments.insert(arguments.end(), numba_parameters_for(type), ++argument);
  if (arguments.size() == launch.parameters.size()) return arguments;
  arguments.resize(launch.parameters.size());
  std::iota(arguments.begin(), arguments.end(), 1);
  return arguments;
}

// With any tolerance, all NaNs are equal.
bool is_within(const Tolerance& tolerance, Type type, std::uint64_t recorded, std::uint64_t replayed) {
  const bool has_bound = tolerance.absolute > 0 || tolerance.relative > 0;
  if (!is_floating(type) || (tolerance.ulps == 0 && !has_bound)) return false;
  const double wanted = value_of(type, recorded), got = value_of(type, replayed);
  if (!std::isfinite(wanted) || !std::isfinite(got)) return std::isnan(wanted) && std::isnan(got);
  return ulps_between(type, recorded, replayed) <= tolerance.ulps ||
         (has_bound && std::abs(got - wanted) <= std::max(tolerance.absolute, tolerance.relative * std::abs(wanted)));
}

std::string text_of_element(const Difference& array, std::uint64_t bits) {
  const Type type = array.type;
  if (is_floating(type)) {
    const double value = value_of(type, bits);
    if (std::isnan(value)) return fmt::format("nan({:#x})", bits);
    return type.size == sizeof(double) ? fmt::to_string(value) : fmt::to_string(static_cast<float>(value));
  }
  if (array.is_type_guessed || type.kind == Kind::kPointer) return fmt::format("{:#0{}x}", bits, 2 + 2 * type.size);
  const unsigned unused = 64 - 8 * type.size;
  return type.kind == Kind::kSigned ? fmt::to_string(static_cast<std::int64_t>(bits << unused) >> unused)
                                    : fmt::to_string(bits);
}

}  // namespace

Comparison::Comparison(const capture::LaunchT& launch, const ptx::Behaviour& behaviour, const Tolerance& tolerance)
    : behaviour_(behaviour), tolerance_(tolerance) {
  const std::vector<std::size_t> arguments = arguments_of(launch);
  for (std::size_t index = 0; index < launch.parameters.size(); ++index) {
    const capture::ParameterT& parameter = *launch.parameters[index];
    const std::size_t end = std::min(std::size_t{parameter.offset} + parameter.bytes, launch.arguments.size());
    for (std::size_t at = parameter.offset; at + sizeof(Address) <= end; at += sizeof(Address)) {
      Address address = 0;
      std::memcpy(&address, &launch.arguments[at], sizeof address);
      const Pointer pointer{arguments[index], at - parameter.offset, &parameter};
      Pointer& known = pointers_.try_emplace(address, pointer).first->second;
      if (known.parameter->is_const && !parameter.is_const) known = pointer;
    }
  }
}

// An element must not lie across two pages, or past the end.
bool Comparison::Extent::fits(const capture::RegionT& region, Type element) const {
  return is_scalar(element) && (start - region.address) % element.size == 0 && (end - start) % element.size == 0;
}

Comparison::Extent Comparison::extent_at(const capture::RegionT& region, Address address) const {
  const auto next = pointers_.upper_bound(address);
  Extent extent{region.address,
                std::min(region.address + region.bytes, next != pointers_.end() ? next->first : UINT64_MAX)};
  if (next == pointers_.begin() || std::prev(next)->first < region.address) return extent;
  const auto& [start, pointer] = *std::prev(next);
  extent.start = start;
  const Type declared{static_cast<Kind>(pointer.parameter->element_kind), pointer.parameter->element_bytes};
  if (extent.fits(region, declared)) extent.type = declared;
  return extent;
}

Comparison::Array& Comparison::array_at(const capture::RegionT& region, Address address, Bytes recorded,
                                        Bytes replayed) {
  const Extent extent = extent_at(region, address);
  const Address start = extent.start;
  const auto [entry, is_new] = arrays_.try_emplace(start);
  Array& array = entry->second;
  if (!is_new) return array;

  array.start = start;
  array.end = extent.end;
  Difference& difference = array.difference;
  difference.type = extent.type;
  if (const auto own = pointers_.find(start); own != pointers_.end()) {
    const auto& [argument, offset, parameter] = own->second;
    difference.argument = argument;
    difference.place = fmt::format("argument {}", argument);
    if (parameter->bytes != sizeof(Address)) difference.place += fmt::format(", at byte {}", offset);
  } else if (region.module_id != 0) {
    difference.place = fmt::format("variable '{}'", symbols::demangled_name(region.symbol));
  } else {
    difference.place = fmt::format("memory at {:#x}", start);
  }
  difference.is_type_guessed = extent.type.size == 0;
  Type inferred{Kind::kFloat, behaviour_.stored_float_bytes};
  const std::size_t bytes = std::min(recorded.size(), array.end - address);
  if (!behaviour_.stores_one_type && !looks_floating(inferred, recorded.first(bytes), replayed.first(bytes)))
    inferred = {};
  for (const Type type : {inferred, Type{Kind::kUnsigned, 4}, Type{Kind::kUnsigned, 1}}) {
    if (!extent.fits(region, difference.type)) difference.type = type;
  }
  difference.elements = (array.end - start) / difference.type.size;
  return array;
}

void Comparison::add_element(Array& array, std::uint64_t index, std::uint64_t recorded, std::uint64_t replayed) const {
  Difference& difference = array.difference;
  if (recorded == replayed) return;
  if (is_within(tolerance_, difference.type, recorded, replayed)) {
    // The type was inferred from the first differing page only, and a later page may hold integers.
    if (!difference.is_type_guessed || behaviour_.stores_one_type) return;
    if (!is_extreme(value_of(difference.type, recorded)) && !is_extreme(value_of(difference.type, replayed))) return;
  }
  const auto ulps = ulps_between(difference.type, recorded, replayed);
  if (difference.count++ == 0) {
    difference.first = {
        index, recorded, replayed, text_of_element(difference, recorded), text_of_element(difference, replayed), ulps};
    difference.map.resize(std::min(difference.elements, kMaxMapParts));
  }
  difference.most_ulps = std::max(difference.most_ulps, ulps);
  ++difference.map[index * difference.map.size() / difference.elements];
}

void Comparison::add(const capture::RegionT& region, std::size_t offset, Bytes recorded, Bytes replayed) {
  is_exact_ = false;
  const Address first = region.address + offset;
  for (std::size_t at = 0; at < recorded.size();) {
    Array& array = array_at(region, first + at, recorded.subspan(at), replayed.subspan(at));
    const std::size_t size = array.difference.type.size;
    for (; at < recorded.size() && first + at < array.end; at += size) {
      add_element(array, (first + at - array.start) / size, bits_at(&recorded[at], size), bits_at(&replayed[at], size));
    }
  }
}

std::vector<Difference> Comparison::take_differences() {
  std::vector<Difference> differences;
  for (auto& [start, array] : arrays_) {
    if (array.difference.count != 0) differences.push_back(std::move(array.difference));
  }
  std::ranges::stable_sort(differences, {}, [](const Difference& one) { return one.argument.value_or(SIZE_MAX); });
  return differences;
}

}  // namespace twinwarp::internal::compare
