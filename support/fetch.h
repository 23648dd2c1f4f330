// Helpers for the C APIs of NVIDIA's compilers.
#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <vector>

namespace twinwarp::internal {

template <typename Items, typename Text = std::identity>
std::vector<const char*> c_strings(const Items& items, Text text = {}) {
  std::vector<const char*> pointers;
  pointers.reserve(items.size());
  for (const auto& item : items) pointers.push_back(std::invoke(text, item).c_str());
  return pointers;
}

// The libraries return each result through two calls, which return 0 on success. Returns "" if there is no result.
std::string fetch_bytes(auto handle, auto get_size, auto get) {
  std::size_t size = 0;
  if (get_size(handle, &size) != 0 || size == 0) return {};
  std::string bytes(size, '\0');
  return get(handle, bytes.data()) == 0 ? bytes : std::string();
}

std::string fetch_text(auto handle, auto get_size, auto get) {
  std::string text = fetch_bytes(handle, get_size, get);
  text.resize(std::strlen(text.c_str()));
  return text;
}

}  // namespace twinwarp::internal
