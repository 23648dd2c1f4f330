#include "core/compile/standard_headers.h"

#include <fmt/format.h>

#include "core/debug/device_runtime.h"
#include "core/signature/numba_array.h"
#include "support/text.h"

namespace twinwarp::internal::compile {
namespace {

struct Row {
  std::string_view name;
  std::string_view c_name;   // The equivalent C header.
  std::string_view globals;  // Names that it also declares outside `std`, and that NVRTC lacks.
};

// A source that needs more than these headers falls back to nvcc, which has the host's real headers.
constexpr Row kRows[] = {
    {.name = "cstdint",
     .c_name = "stdint.h",
     .globals =
         "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t intmax_t uintmax_t"},
    {.name = "cmath", .c_name = "math.h"},
    {.name = "cstddef", .c_name = "stddef.h"},
    {.name = "cfloat", .c_name = "float.h"},
    {.name = "climits", .c_name = "limits.h"},
    {.name = "cstdlib", .c_name = "stdlib.h"},
    {.name = "cstring", .c_name = "string.h"},
    {.name = "array"},
    {.name = "bit"},
    {.name = "limits"},
    {.name = "tuple"},
    {.name = "type_traits"},
    {.name = "utility"},
};

// NVRTC has `printf` and `assert` built in.
constexpr std::pair<std::string_view, std::string_view> kBuiltIn[] = {
    {"cstdio", "namespace std { using ::printf; }\n"}, {"stdio.h", ""}, {"cassert", ""}, {"assert.h", ""}};

}  // namespace

std::vector<Header> standard_headers() {
  std::vector<Header> headers;
  for (const Row& row : kRows) {
    std::string text =
        fmt::format("#include <cuda/std/{}>\nnamespace std {{ using namespace ::cuda::std; }}\n", row.name);
    for (const std::string_view name : split(row.globals, ' ')) text += fmt::format("using ::cuda::std::{};\n", name);
    if (!row.c_name.empty()) headers.push_back({std::string(row.c_name), text});
    headers.push_back({std::string(row.name), std::move(text)});
  }
  for (const auto& [name, text] : kBuiltIn) headers.push_back({std::string(name), std::string(text)});
  headers.push_back({std::string(debug::kRaiseHeaderName), std::string(debug::kRaiseHeader)});
  headers.push_back({std::string(signature::kNumbaHeaderName), std::string(signature::kNumbaHeader)});
  return headers;
}

}  // namespace twinwarp::internal::compile
