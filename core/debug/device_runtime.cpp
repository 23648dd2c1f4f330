#include "core/debug/device_runtime.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstddef>

namespace twinwarp::internal::debug {
namespace {

struct Reporter {
  std::string_view declared, defined;
  FailureRecord::Kind kind;
  std::string_view parameters;
  std::string_view prologue;  // Sets %code and %condition.
};

// `__assertfail` is renamed, since NVIDIA's tools resolve that name to the driver's function.
constexpr Reporter kReporters[] = {
    {"__assertfail", "__twinwarp_assertion", FailureRecord::kAssertion,
     ".param .b64 condition, .param .b64 file, .param .b32 line, .param .b64 function, .param .b64 char_size",
     "mov.b32 %code, 0; ld.param.b64 %condition, [condition];"},
    {"__twinwarp_raise", "__twinwarp_raise", FailureRecord::kRaised,
     ".param .b32 code, .param .b64 file, .param .b32 line", "ld.param.b32 %code, [code]; mov.b64 %condition, 0;"},
};

std::string copy_text(std::string_view from, std::size_t offset) {
  return fmt::format(
      "add.u64 %to, %record, {1}; add.u64 %end, %to, {2}; setp.eq.u64 %p, %{0}, 0; @%p bra after_{0}; "
      "copy_{0}: ld.u8 %word, [%{0}]; st.global.u8 [%to], %word; add.u64 %{0}, %{0}, 1; add.u64 %to, %to, 1; "
      "setp.ne.u32 %p, %word, 0; setp.lt.and.u64 %p, %to, %end, %p; @%p bra copy_{0}; after_{0}: ",
      from, offset, FailureRecord::kTextBytes - 1);
}

// The first thread to fail claims the record. The definition is one line, so that the PTX's other lines keep their
// numbers.
std::string definition_of(const Reporter& reporter) {
  std::string text = fmt::format(
      ".weak .func {}({}) {{ .reg .b64 %record, %condition, %file, %to, %end; .reg .b32 %code, %word; .reg .pred %p; "
      "{} ld.param.b64 %file, [file]; mov.u64 %record, {}; atom.global.cas.b32 %word, [%record], 0, {}; "
      "setp.ne.u32 %p, %word, 0; @%p exit; st.global.b32 [%record+{}], %code; "
      "ld.param.b32 %word, [line]; st.global.b32 [%record+{}], %word; ",
      reporter.defined, reporter.parameters, reporter.prologue, kFailureVariable,
      static_cast<std::uint32_t>(reporter.kind), offsetof(FailureRecord, code), offsetof(FailureRecord, line));
  for (const auto& [name, offset] :
       {std::pair("tid", offsetof(FailureRecord, thread)), std::pair("ctaid", offsetof(FailureRecord, block))}) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      text += fmt::format("mov.u32 %word, %{}.{}; st.global.b32 [%record+{}], %word; ", name, "xyz"[axis],
                          offset + axis * sizeof(std::uint32_t));
    }
  }
  return text + copy_text("file", offsetof(FailureRecord, file)) +
         copy_text("condition", offsetof(FailureRecord, condition)) + "exit; }";
}

bool is_name_part(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$'; }

std::size_t find_name(const std::string& ptx, std::string_view name, std::size_t from) {
  for (std::size_t at = ptx.find(name, from); at != std::string::npos; at = ptx.find(name, at + 1)) {
    if (at > 0 && !is_name_part(ptx[at - 1]) && !is_name_part(ptx[at + name.size()])) return at;
  }
  return std::string::npos;
}

// Returns the position of `.extern .func NAME`.
std::size_t find_declaration(const std::string& ptx, std::string_view name) {
  for (std::size_t at = find_name(ptx, name, 0); at != std::string::npos; at = find_name(ptx, name, at + 1)) {
    const std::size_t start = ptx.rfind(".extern", at);
    if (start == std::string::npos) continue;
    std::string between = ptx.substr(start, at - start);
    std::erase_if(between, [](unsigned char c) { return std::isspace(c) != 0; });
    if (between == ".extern.func") return start;
  }
  return std::string::npos;
}

}  // namespace

std::string add_debug_runtime(std::string ptx) {
  std::size_t first = std::string::npos;
  for (const Reporter& reporter : kReporters) {
    const std::size_t start = find_declaration(ptx, reporter.declared);
    const std::size_t end = ptx.find(';', start);
    if (end == std::string::npos) continue;
    const std::string lines(std::count(ptx.begin() + start, ptx.begin() + end, '\n'), '\n');
    ptx.replace(start, end + 1 - start, definition_of(reporter) + lines);
    for (std::size_t at = start; (at = find_name(ptx, reporter.declared, at)) != std::string::npos; ++at) {
      ptx.replace(at, reporter.declared.size(), reporter.defined);
    }
    first = std::min(first, start);
  }
  if (first == std::string::npos) return ptx;
  return ptx.insert(first, fmt::format(".weak .global .align 4 .b8 {}[{}]; ", kFailureVariable, sizeof(FailureRecord)));
}

}  // namespace twinwarp::internal::debug
