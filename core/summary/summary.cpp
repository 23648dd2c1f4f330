// A replay's overall result, and its text summary.
#include "core/report/summary.h"

#include <fmt/format.h>

#include <algorithm>

namespace twinwarp {
namespace {

using Verdict = ReplayedLaunch::Verdict;
using internal::report::printable;

constexpr std::size_t kMaxArrays = 8;
constexpr std::size_t kMaxGroups = 20;

std::string describe_in_full(const Replay& replay, const ReplayedLaunch& launch) {
  std::string text = fmt::format("\nThe first difference is in launch {}, of kernel '{}' ({}):\n",
                                 internal::report::launch_number(replay, launch), printable(launch.kernel),
                                 internal::report::describe(launch.config));
  if (const std::string causes = internal::report::describe_causes(launch); !causes.empty())
    text += "  " + causes + "\n";
  const std::size_t shown = std::min(launch.differences.size(), kMaxArrays);
  for (const Difference& difference : std::span(launch.differences).first(shown)) {
    text += fmt::format("  {}\n    {}\n", internal::report::describe_extent(difference),
                        internal::report::describe_first(difference));
  }
  if (shown < launch.differences.size()) text += fmt::format("  and {} more\n", launch.differences.size() - shown);
  return text;
}

std::string describe_briefly(const Replay& replay, const internal::report::LaunchGroup& group) {
  const ReplayedLaunch& first = *group.front();
  const std::string causes = internal::report::describe_causes(first);
  std::string text = fmt::format("  '{}', {}{}{}\n", printable(first.kernel),
                                 internal::report::launch_numbers(replay, group), causes.empty() ? "" : ": ", causes);
  if (first.differences.empty()) return text;
  const Difference& difference = first.differences.front();
  text += fmt::format("    {}{}\n      {}\n", group.size() == 1 ? "" : "in the first, ",
                      internal::report::describe_extent(difference), internal::report::describe_first(difference));
  const std::size_t others = first.differences.size() - 1;
  return others == 0 ? text : text + fmt::format("    and {} more array{}\n", others, others == 1 ? "" : "s");
}

std::string section(const Replay& replay, std::string_view title,
                    const std::function<bool(const ReplayedLaunch&)>& is_chosen) {
  const std::vector<internal::report::LaunchGroup> groups = internal::report::group_launches(replay, is_chosen);
  if (groups.empty()) return "";
  std::string text = fmt::format("\n{}:\n", title);
  std::size_t left_out = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (i < kMaxGroups) {
      text += describe_briefly(replay, groups[i]);
    } else {
      left_out += groups[i].size();
    }
  }
  return left_out == 0 ? text : text + fmt::format("  and {} besides\n", internal::report::count_launches(left_out));
}

}  // namespace

std::size_t Replay::count(Verdict verdict) const {
  return std::ranges::count(launches, verdict, &ReplayedLaunch::verdict);
}

bool Replay::agrees() const {
  return !is_cut_short && !launches.empty() && count(Verdict::kDifferent) + count(Verdict::kNotReplayed) == 0;
}

std::string to_string(const Replay& replay) {
  using enum Verdict;
  std::string body;
  const auto first = std::ranges::find(replay.launches, kDifferent, &ReplayedLaunch::verdict);
  if (first != replay.launches.end()) {
    body += describe_in_full(replay, *first);
    body += section(replay, "Also different",
                    [&](const auto& launch) { return launch.verdict == kDifferent && &launch != &*first; });
  }
  body += section(replay, "Different, but only as they depend on order, so two runs on one GPU may differ too",
                  [](const auto& launch) { return launch.verdict == kDiffersByOrder; });
  body += section(replay, "In agreement, though they depend on order or failed alike", [](const auto& launch) {
    return (launch.verdict == kSame || launch.verdict == kWithinTolerance) && internal::report::has_causes(launch);
  });
  body += section(replay, "Not replayed", [](const auto& launch) { return launch.verdict == kNotReplayed; });
  if (!body.empty()) body += "\n";
  if (replay.is_cut_short) body += fmt::format("{}\n", internal::report::kCutShortNotice);
  return fmt::format("{}\n{}{}\n", internal::report::describe_devices(replay), body,
                     internal::report::describe_totals(replay));
}

}  // namespace twinwarp
