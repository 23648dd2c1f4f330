#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/report/summary.h"

namespace twinwarp::internal::report {
namespace {

// Control characters, line separators, bidirectional controls, and code points that Unicode or XML forbids.
constexpr std::pair<char32_t, char32_t> kUnprintable[] = {
    {0, 0x1f},        {0x7f, 0x9f},     {0x200e, 0x200f}, {0x2028, 0x202e},
    {0x2066, 0x2069}, {0xd800, 0xdfff}, {0xfffe, 0xffff}, {0x110000, 0xffffffff},
};

// Returns the length in bytes of the first character, or 0 if it is not printable.
std::size_t printable_length(std::string_view text) {
  constexpr char32_t kMinCodePoint[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  const std::size_t ones = std::countl_one(lead);
  const std::size_t length = std::max<std::size_t>(ones, 1);
  if (ones == 1 || ones > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7fU >> ones);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (std::countl_one(next) != 1) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const auto has_code = [code](const auto& range) { return code >= range.first && code <= range.second; };
  return code < kMinCodePoint[length] || std::ranges::any_of(kUnprintable, has_code) ? 0 : length;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    result += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

}  // namespace twinwarp::internal::report
