#pragma once

#include <cxxabi.h>

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace twinwarp::backend {

// In relocatable code, nvcc writes "__nv_static_LENGTH_MODULE_" before the symbol of what is `static`.
inline std::string_view without_static_prefix(std::string_view symbol) {
  constexpr std::string_view kStatic = "__nv_static_";
  if (!symbol.starts_with(kStatic)) return symbol;
  std::uint32_t length = 0;
  const auto [end, error] = std::from_chars(symbol.begin() + kStatic.size(), symbol.end(), length);
  const std::size_t start = end - symbol.begin() + std::size_t{length} + 2;
  return error == std::errc() && start < symbol.size() ? symbol.substr(start) : symbol;
}

// A C++ symbol as its source would write it. Any other stays as it is, or `f` would be read as the type `float`.
inline std::string demangled(std::string_view symbol) {
  std::string name(without_static_prefix(symbol));
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  if (!text) return name;
  name = text.get();
  // Numba puts its compiler's settings into these tags.
  for (auto at = name.find("[abi:"); name.find(']', at) != std::string::npos; at = name.find("[abi:", at))
    name.erase(at, name.find(']', at) + 1 - at);
  return name;
}

}  // namespace twinwarp::backend
