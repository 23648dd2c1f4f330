// Calls a native whose signature is known only at run time.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace twinwarp::sim {

constexpr unsigned kMaxNativeParameters = 24;

// Each argument, and the result, is its value's bits, zero-extended.
using Invoker = std::uint64_t (*)(void* function, const std::uint64_t* arguments);

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == sizeof(std::uint64_t), std::uint64_t, std::uint32_t>;

template <class Result, class... Parameters>
std::uint64_t invoke_native(void* address, [[maybe_unused]] const std::uint64_t* arguments) {
  static_assert(sizeof...(Parameters) <= kMaxNativeParameters);
  const auto call = [&]<std::size_t... kIndices>(std::index_sequence<kIndices...>) {
    return reinterpret_cast<Result (*)(Parameters...)>(address)(
        std::bit_cast<Parameters>(static_cast<BitsOf<Parameters>>(arguments[kIndices]))...);
  };
  if constexpr (std::is_void_v<Result>) {
    call(std::index_sequence_for<Parameters...>());
    return 0;
  } else {
    return std::bit_cast<BitsOf<Result>>(call(std::index_sequence_for<Parameters...>()));
  }
}

template <class Result, class... Parameters>
constexpr Invoker invoker_for(Result (* /*function*/)(Parameters...)) {
  return invoke_native<Result, Parameters...>;
}

}  // namespace twinwarp::sim
