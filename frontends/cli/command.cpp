#include "command.h"

#include <fmt/format.h>

#include <charconv>

#include "twinwarp/internal/environment.h"

namespace twinwarp::cli {

Option DeviceFlags::backend_option() {
  return {"--backend", &backend, "Where kernels run; it overrides TWINWARP_ENABLE_CUDASIM", "sim|cuda|auto"};
}

Option DeviceFlags::report_option() {
  return {"--report", &report, "Write findings and launch counts as JSON", "FILE"};
}

Backend DeviceFlags::chosen_backend() const {
  for (const Backend named : {Backend::kSim, Backend::kCuda}) {
    if (backend == to_string(named)) return named;
  }
  if (!backend.empty() && backend != "auto") {
    throw UsageError(fmt::format("--backend takes sim, cuda or auto, and got '{}'", backend));
  }
  const auto from_environment = backend.empty() ? internal::with_environment({}).backend : std::nullopt;
  return from_environment ? *from_environment : internal::automatic_backend();
}

std::uint64_t parse_count(std::string_view text, std::string_view what, std::uint64_t most) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count > most) {
    throw UsageError(fmt::format("{} takes whole numbers up to {}, and got '{}'", what, most, text));
  }
  return count;
}

std::vector<std::uint64_t> parse_counts(std::string_view text, std::string_view what, std::uint64_t most) {
  std::vector<std::uint64_t> counts;
  for (;;) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    const auto end = text.find_first_of(",x");
    counts.push_back(parse_count(text.substr(0, end), what, most));
    if (end == std::string_view::npos) return counts;
    text.remove_prefix(end + 1);
  }
}

void require_distinct(const std::filesystem::path& output, const std::filesystem::path& input) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::is_other(output, error)) return;  // Such as /dev/null.
  const fs::path place = fs::weakly_canonical(fs::absolute(output, error), error);
  if (place.empty() || place != fs::weakly_canonical(fs::absolute(input, error), error)) return;
  throw UsageError(fmt::format("'{}' is named twice, and writing it would lose the other's data", output.string()));
}

}  // namespace twinwarp::cli
