#pragma once

#include <string>
#include <string_view>

namespace twinwarp::ptx {

// The declarations start on line 4.
inline std::string module_text(std::string_view declarations) {
  return ".version 9.0\n.target sm_90\n.address_size 64\n" + std::string(declarations);
}

inline std::string kernel_text(std::string_view body) {
  return ".entry k() { .reg .b32 %r<8>; .reg .b64 %rd<8>; .reg .pred p, q;\n" + std::string(body) + "\n}";
}

}  // namespace twinwarp::ptx
