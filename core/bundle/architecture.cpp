#include "core/bundle/architecture.h"

#include "support/text.h"

namespace twinwarp::internal {
namespace {

// Takes the next word off `text`, passing over comments.
std::string_view next_word(std::string_view& text) {
  constexpr std::string_view kSeparators = " \t\r\n,/";
  const auto skip_past = [&](std::string_view end) {
    const auto at = text.find(end, 2);
    text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
  };
  while (!text.empty() && contains(kSeparators, text.substr(0, 1))) {
    if (text.starts_with("//")) {
      skip_past("\n");
    } else if (text.starts_with("/*")) {
      skip_past("*/");
    } else {
      text.remove_prefix(1);
    }
  }
  const std::string_view word = text.substr(0, text.find_first_of(kSeparators));
  text.remove_prefix(word.size());
  return word;
}

}  // namespace

std::optional<Architecture> Architecture::parse(std::string_view name) {
  constexpr std::string_view kPrefix = "sm_";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  name.remove_prefix(kPrefix.size());
  const std::size_t digits = name.size() - (name.ends_with('a') || name.ends_with('f') ? 1 : 0);
  const auto number = to_number<unsigned>(name.substr(0, digits));
  if (!number || digits < 2 || digits > 3) return std::nullopt;
  return Architecture{static_cast<int>(*number), digits < name.size() ? name.back() : '\0'};
}

std::optional<Architecture> Architecture::of_ptx(std::string_view text) {
  while (!text.empty() && next_word(text) != ".target") {
  }
  while (!text.empty()) {
    if (auto architecture = parse(next_word(text))) return architecture;
  }
  return std::nullopt;
}

}  // namespace twinwarp::internal
