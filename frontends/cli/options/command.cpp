#include "frontends/cli/options/command.h"

#include <fmt/format.h>

#include "core/system/files.h"
#include "support/text.h"

namespace twinwarp::cli {

std::uint64_t parse_count(std::string_view text, std::string_view what, std::uint64_t max) {
  const auto count = internal::to_number<std::uint64_t>(text);
  if (!count || *count > max) {
    throw UsageError(fmt::format("{} takes integers from 0 to {}, and got '{}'", what, max, text));
  }
  return *count;
}

std::vector<std::uint64_t> parse_counts(std::string_view text, std::string_view what, std::uint64_t max) {
  std::vector<std::uint64_t> counts;
  for (;;) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    const auto end = text.find_first_of(",x");
    counts.push_back(parse_count(text.substr(0, end), what, max));
    if (end == std::string_view::npos) return counts;
    text.remove_prefix(end + 1);
  }
}

void require_distinct(const std::filesystem::path& output, const std::filesystem::path& input) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::is_other(output, error)) return;  // Such as /dev/null.
  const fs::path resolved = fs::weakly_canonical(fs::absolute(output, error), error);
  if (resolved.empty() || resolved != fs::weakly_canonical(fs::absolute(input, error), error)) return;
  throw UsageError(
      fmt::format("'{}' is named twice, and writing this output would overwrite the other file", output.string()));
}

void claim_output(const std::string& output, std::vector<std::string>& taken) {
  for (const std::string& other : taken) require_distinct(output, other);
  internal::system::require_writable(output);
  taken.push_back(output);
}

}  // namespace twinwarp::cli
