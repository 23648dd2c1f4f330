// The types of a kernel's parameters, and of the arguments that are checked against them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "twinwarp/export.h"
#include "twinwarp/types.h"

namespace twinwarp {

class Memory;

namespace internal {
struct Elements;

// Returns the compiler's name for a type, which identifies CUDA's types without including their headers.
template <typename T>
constexpr auto name_of() {
  const std::string_view function = __PRETTY_FUNCTION__;  // "... [with T = float]"
  const std::size_t start = function.find("T = ") + 4;
  return function.substr(start, function.size() - start - 1);
}
template <typename T>
inline constexpr std::string_view kNameOf = name_of<std::remove_cv_t<T>>();
}  // namespace internal

struct Type {
  enum class Kind : std::uint8_t {
    kUnknown,  // Only the size is known, if that: PTX's `.b32`, or what a `void*` points to.
    kBool,
    kSigned,
    kUnsigned,
    kInteger,  // Unknown signedness, or an address: `char`, an enumeration, or PTX's `.u64`.
    kFloat,
    kBfloat,
    kPointer,
    kAggregate,  // A struct, a vector type or a complex number.
  };
  Kind kind = Kind::kUnknown;
  std::uint32_t size = 0;  // In bytes; 0 if unknown.

  friend constexpr bool operator==(const Type&, const Type&) = default;
};

// "float32", "uint8", "pointer".
TWINWARP_API std::string to_string(Type type);

template <typename T>
constexpr Type type_of() {
  using enum Type::Kind;
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_void_v<Plain> || std::is_same_v<Plain, std::byte>) {
    return {};
  } else if constexpr (std::is_same_v<Plain, bool>) {
    return {kBool, sizeof(T)};
  } else if constexpr (std::is_same_v<Plain, char> || std::is_enum_v<Plain>) {
    return {kInteger, sizeof(T)};
  } else if constexpr (std::is_integral_v<Plain>) {
    return {std::is_signed_v<Plain> ? kSigned : kUnsigned, sizeof(T)};
  } else if constexpr (std::is_floating_point_v<Plain> || internal::kNameOf<T> == "__half" ||
                       internal::kNameOf<T> == "_Float16") {
    return {kFloat, sizeof(T)};
  } else if constexpr (internal::kNameOf<T> == "__nv_bfloat16") {
    return {kBfloat, sizeof(T)};
  } else if constexpr (std::is_pointer_v<Plain>) {
    return {kPointer, sizeof(T)};
  } else {
    return {kAggregate, sizeof(T)};
  }
}

// How an array is passed to a kernel.
enum class ArrayLayout : std::uint8_t {
  kPointer,  // The address alone. A parameter that is not an array has this value too.
  kMdspan,   // A `cuda::std::mdspan`.
  kNumba,    // Two null words, item count, item size, data, then the shape and the byte strides.
};

struct Parameter {
  std::string spelling;  // As C++ or PTX writes the type: "float const*", ".u64".
  Type type;
  Type pointee;              // For a pointer. A vector type such as float4 counts as its element.
  std::uint32_t offset = 0;  // In the packed parameters.
  ArrayLayout layout = ArrayLayout::kPointer;
  std::uint32_t rank = 0;  // For an array with a shape, whose element type is `pointee`.
};

// The transfer direction of a host array. kReadOnly is copied like kIn, and it is an error for the kernel to change it.
enum class Transfer : std::uint8_t { kInOut, kIn, kOut, kReadOnly };

// One argument of a launch. It refers to its value, and does not own it.
struct Argument {
  Type type;
  Type pointee;
  const void* value = nullptr;  // `type.size` bytes.

  // The rest is for a Dispatcher.
  std::string_view name;  // The C++ name of the value's or the pointee's type. Optional for a scalar.
  const internal::Elements* array = nullptr;  // Set for an array, which is a pointer to its first element.
  const Memory* memory = nullptr;             // The array's memory; null for a host array.
  std::string_view extension;                 // The name of the Extension that made it.
  Transfer transfer = Transfer::kInOut;
  bool is_const = false;  // The kernel must not write to the pointee.
};

}  // namespace twinwarp
