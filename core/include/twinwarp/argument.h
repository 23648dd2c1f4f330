// Converts C++ values to Arguments. Everything after that happens at run time, inside the library.
#pragma once

#include <array>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "twinwarp/array.h"
#include "twinwarp/memory.h"
#include "twinwarp/parameter.h"

namespace twinwarp {

// Specialise this to pass a type of your own to a Dispatcher:
//
//   template <>
//   struct twinwarp::Extension<Image> {
//     static constexpr std::string_view kName = "image";
//     static auto lower(const Image& image) { return std::tuple(image.pixels, image.width); }
//   };
//
// `lower` returns any argument, or a tuple of arguments for several parameters.
template <typename T>
struct Extension;

namespace internal {

// These own what an Argument refers to, for the duration of a call.
template <typename T>
struct Passed {
  // CUDA's __half2 and __nv_bfloat162 have user-provided copy constructors, which only copy.
  static_assert(std::is_trivially_copyable_v<T> || kNameOf<T> == "__half2" || kNameOf<T> == "__nv_bfloat162",
                "a kernel takes an array, Memory or a trivially copyable value");
  static_assert(!std::is_array_v<T>, "a Kernel cannot reach a host array: upload it first, or use a Dispatcher");
  operator Argument() const {
    using Named = std::remove_pointer_t<T>;
    Argument argument{.type = type_of<T>(), .value = static_cast<const void*>(&value), .name = kNameOf<Named>};
    if constexpr (std::is_pointer_v<T>) {
      argument.pointee = type_of<Named>();
      argument.is_const = std::is_const_v<Named>;
    }
    argument.memory = memory;
    return argument;
  }
  T value;
  const Memory* memory = nullptr;  // The memory that the value points into.
};

template <typename T>
Argument array_argument(const Elements& elements, const Memory* memory, Transfer transfer) {
  return {.type = type_of<T*>(),
          .pointee = type_of<T>(),
          .value = &elements.first,
          .name = kNameOf<T>,
          .array = &elements,
          .memory = memory,
          .transfer = transfer};
}

// `Held` is an Array, or a reference to one.
template <typename Held>
struct PassedArray {
  operator Argument() const {
    using Element = std::remove_pointer_t<decltype(array.device_pointer())>;
    return array_argument<Element>(array.elements(), &array.memory(), Transfer::kInOut);
  }
  Held array;
};

template <typename T>
struct PassedHostArray {
  operator Argument() const { return array_argument<T>(view.elements(), nullptr, transfer); }
  HostView<T> view;
  Transfer transfer = std::is_const_v<T> ? Transfer::kReadOnly : Transfer::kInOut;
};

template <typename Held>
struct PassedByExtension {
  operator Argument() const {
    Argument argument = held;
    argument.extension = name;
    return argument;
  }
  Held held;
  std::string_view name;
};

// The conversions for Kernel::launch.
template <typename T>
Passed<T> pass(const T& value) {
  return {value};
}
template <typename T>
Passed<T*> pass(const Array<T>& array) {
  if (!array.is_contiguous()) array.elements().require_contiguous();
  return {array.device_pointer(), &array.memory()};
}
inline Passed<void*> pass(const Memory& memory) { return {reinterpret_cast<void*>(memory.address()), &memory}; }
inline Passed<void*> pass(std::nullptr_t) { return {nullptr}; }

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Ts>
inline constexpr bool kIsA<Template<Ts...>, Template> = true;

template <Transfer Way, typename Values>
auto pass_host_array(Values& values) {
  const HostView view(values);
  using Element = std::remove_pointer_t<decltype(view.data())>;
  static_assert(Way == Transfer::kIn || !std::is_const_v<Element>, "a const array cannot be written back");
  return PassedHostArray<Element>{view, Way};
}

// The conversions for a Dispatcher. Each returns a tuple of holders.
template <typename Value>
auto hold(Value&& value);

template <typename Lowered>
auto hold_lowered(Lowered&& lowered) {
  if constexpr (kIsA<std::remove_cvref_t<Lowered>, std::tuple>) {
    return std::apply([](auto&&... parts) { return std::tuple_cat(hold(std::forward<decltype(parts)>(parts))...); },
                      std::forward<Lowered>(lowered));
  } else {
    return hold(std::forward<Lowered>(lowered));
  }
}

template <typename Value>
auto hold(Value&& value) {
  using Plain = std::remove_cvref_t<Value>;
  if constexpr (requires { Extension<Plain>::kName; }) {
    const auto mark = []<typename... Held>(Held&&... held) {
      return std::make_tuple(PassedByExtension<Held>{std::forward<Held>(held), Extension<Plain>::kName}...);
    };
    return std::apply(mark, hold_lowered(Extension<Plain>::lower(std::forward<Value>(value))));
  } else if constexpr (kIsA<Plain, Array>) {
    return std::make_tuple(PassedArray<Value>{std::forward<Value>(value)});
  } else if constexpr (kIsA<Plain, PassedHostArray>) {
    return std::make_tuple(std::forward<Value>(value));
  } else if constexpr (kIsA<Plain, HostView> || ContiguousRange<Value>) {
    static_assert(kIsA<Plain, HostView> || BorrowedRange<Value>,
                  "an extension must give a view of a host array that outlives the call");
    const HostView view(value);  // NOLINT(performance-unnecessary-copy-initialization): it may convert a range.
    return std::make_tuple(PassedHostArray<std::remove_pointer_t<decltype(view.data())>>{view});
  } else {
    return std::make_tuple(pass(value));
  }
}

// Calls `use` with a span of the values' Arguments.
template <typename Use, typename... Values>
decltype(auto) with_arguments(Use use, Values&... values) {
  const auto describe = [&](const auto&... held) -> decltype(auto) {
    return use(std::array<Argument, sizeof...(held)>{held...});
  };
  return std::apply(describe, std::tuple_cat(hold(values)...));
}

}  // namespace internal

// Set the transfer direction of a host array: a contiguous range such as std::vector, or a HostView. By default it is
// copied both ways.
template <typename Values>
auto in(Values&& values) {
  return internal::pass_host_array<Transfer::kIn>(values);
}
// The kernel must write every element.
template <typename Values>
auto out(Values&& values) {
  return internal::pass_host_array<Transfer::kOut>(values);
}
template <typename Values>
auto inout(Values&& values) {
  return internal::pass_host_array<Transfer::kInOut>(values);
}

}  // namespace twinwarp
