#include "frontends/cli/formats/outcome.h"

#include <algorithm>

#include "core/report/summary.h"

namespace twinwarp::cli::formats {

using Verdict = ReplayedLaunch::Verdict;

bool Outcome::fails_on(Verdict verdict) const {
  if (verdict == Verdict::kNotReplayed) return is_strict || !allows_refusals;
  return verdict == Verdict::kDifferent || (is_strict && verdict == Verdict::kDiffersByOrder);
}

std::vector<std::string> Outcome::failures() const {
  std::vector<std::string> found;
  if (!program_failure.empty()) found.push_back(program_failure);
  if (replay.count(Verdict::kNotReplayed) == replay.launches.size()) found.emplace_back("no launch was replayed");
  if (replay.is_cut_short) found.emplace_back("the capture was cut short");
  if (has_findings) found.emplace_back("the checks have findings");
  if (fails_baseline) found.emplace_back("the profile fails its baseline");
  return found;
}

bool Outcome::passed() const {
  return failures().empty() &&
         std::ranges::none_of(replay.launches, [this](const auto& launch) { return fails_on(launch.verdict); });
}

std::string_view name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::kSame:
      return "same";
    case Verdict::kWithinTolerance:
      return "within-tolerance";
    case Verdict::kDifferent:
      return "different";
    case Verdict::kDiffersByOrder:
      return "differs-by-order";
    case Verdict::kNotReplayed:
      break;
  }
  return "not-replayed";
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : internal::report::printable(text)) {
    switch (c) {
      case '&':
        result += "&amp;";
        break;
      case '<':
        result += "&lt;";
        break;
      case '>':
        result += "&gt;";
        break;
      case '"':
        result += "&quot;";
        break;
      case '\'':
        result += "&#39;";
        break;
      default:
        result += c;
    }
  }
  return result;
}

std::string as_text(const Outcome& outcome) {
  std::string text = to_string(outcome.replay);
  if (!outcome.program_failure.empty())
    return text + "Failed: " + internal::report::printable(outcome.program_failure) + ".\n";
  const Replay& replay = outcome.replay;
  if (replay.count(Verdict::kDifferent) != 0 || outcome.passed()) return text;
  if (replay.is_cut_short) return text + "Failed: the capture was cut short. Record it again.\n";
  if (replay.count(Verdict::kNotReplayed) == replay.launches.size()) return text;
  if (!outcome.failures().empty()) return text + "Failed: " + outcome.failures().front() + ".\n";
  if (outcome.is_strict) return text + "Failed: --strict needs every launch to agree.\n";
  text += "Failed: a launch was not replayed. Exclude it from the recording with --kernel, or pass --allow-refusals.\n";
  return text;
}

}  // namespace twinwarp::cli::formats
