#pragma once

#include <cxxabi.h>

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace twinwarp::backend {

// In relocatable code, nvcc prefixes the symbols of `static` entities with "__nv_static_LENGTH_MODULE_".
inline std::string_view without_static_prefix(std::string_view symbol) {
  constexpr std::string_view kStatic = "__nv_static_";
  if (!symbol.starts_with(kStatic)) return symbol;
  std::uint32_t length = 0;
  const auto [end, error] = std::from_chars(symbol.begin() + kStatic.size(), symbol.end(), length);
  const std::size_t start = end - symbol.begin() + std::size_t{length} + 2;
  return error == std::errc() && start < symbol.size() ? symbol.substr(start) : symbol;
}

// Demangles a C++ symbol for a message. Any other symbol is returned unchanged, or `f` would be read as the type
// `float`.
inline std::string demangled(std::string_view symbol) {
  std::string name(without_static_prefix(symbol));
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  if (!text) return name;
  name = text.get();
  // Numba encodes its compiler settings in these tags.
  for (auto at = name.find("[abi:"); name.find(']', at) != std::string::npos; at = name.find("[abi:", at))
    name.erase(at, name.find(']', at) + 1 - at);
  return name;
}

}  // namespace twinwarp::backend
