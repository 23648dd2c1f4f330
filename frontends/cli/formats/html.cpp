// One HTML page, with no script and no external resource. Repeated launches of a kernel are grouped, to bound its size.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "core/report/summary.h"
#include "frontends/cli/formats/outcome.h"

namespace twinwarp::cli::formats {
namespace {

using Verdict = ReplayedLaunch::Verdict;

constexpr std::size_t kMaxGroups = 100;
constexpr std::size_t kMaxLaunchesOfGroup = 3;
constexpr std::size_t kMaxArrays = 8;
constexpr std::size_t kOpenGroups = 3;
constexpr std::size_t kStripParts = 250;

struct VerdictStyle {
  Verdict verdict;
  const char* title;
  const char* fill;  // An attribute, so that the maps survive a CI server that forbids styles.
};

// The worst first.
constexpr VerdictStyle kVerdictStyles[] = {
    {Verdict::kDifferent, "Different", "#c1121f"},
    {Verdict::kDiffersByOrder, "Different by order", "#e69f00"},
    {Verdict::kNotReplayed, "Not replayed", "#8c959f"},
    {Verdict::kWithinTolerance, "Within tolerance", "#56a8e9"},
    {Verdict::kSame, "The same", "#8fd3b6"},
};

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<style>
body { font: 15px/1.45 system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em; color: #1c2128; background: #fff; overflow-wrap: anywhere }
h1 { font-size: 1.5em } h2 { font-size: 1.15em; margin-top: 1.8em } h3 { font-size: 1em; margin: 1em 0 .2em }
p { margin: .3em 0 } code { font: .87em ui-monospace, monospace }
svg { display: block; width: 100%; height: 36px; background: #eef0f3; margin-top: .3em }
table { border-collapse: collapse; width: 100%; margin-top: 1em }
th, td { padding: .25em .6em; border-bottom: 1px solid #d8dce1; text-align: right }
th { white-space: nowrap } th:first-child, td:first-child { text-align: left; padding-left: 0 }
details { border-top: 1px solid #d8dce1; padding: .5em 0 } summary { cursor: pointer }
figure { margin: .4em 0 .8em }
.axis { display: flex; justify-content: space-between; font-size: .8em; color: #57606a }
.different { color: #c1121f } .differs-by-order { color: #b26a00 }
.not-replayed { color: #57606a } .within-tolerance { color: #0a66b2 }
.same { color: #1a7f5a }
</style>
)";

// Bars from 0 to 100 high, with equal neighbours drawn as one.
std::string bars(std::span<const unsigned> heights, Verdict verdict) {
  std::string path;
  for (std::size_t start = 0, end = 0; start < heights.size(); start = end) {
    while (end < heights.size() && heights[end] == heights[start]) ++end;
    if (heights[start] != 0) path += fmt::format("M{} 100v-{}H{}V100z", start, heights[start], end);
  }
  return path.empty() ? ""
                      : fmt::format(R"(<path fill="{}" d="{}"/>)",
                                    std::ranges::find(kVerdictStyles, verdict, &VerdictStyle::verdict)->fill, path);
}

std::string chart(std::size_t parts, std::string_view paths, std::string_view left, std::string_view caption,
                  std::string_view right) {
  return fmt::format(R"(<svg viewBox="0 0 {0} 100" preserveAspectRatio="none" role="img" aria-label="{3}">{1}</svg>
<div class="axis"><span>{2}</span><span>{3}</span><span>{4}</span></div>
)",
                     parts, paths, left, caption, right);
}

std::string launch_strip(const Replay& replay) {
  const std::vector<ReplayedLaunch>& launches = replay.launches;
  const std::size_t parts = std::min(launches.size(), kStripParts);
  std::vector<bool> is_taken(parts);
  std::string paths;
  for (const auto& [verdict, title, fill] : kVerdictStyles) {
    std::vector<unsigned> heights(parts);
    for (std::size_t i = 0; i < launches.size(); ++i) {
      const std::size_t part = i * parts / launches.size();
      if (launches[i].verdict != verdict || is_taken[part]) continue;
      is_taken[part] = true;
      heights[part] = 100;
    }
    paths += bars(heights, verdict);
  }
  return chart(parts, paths, "launch " + internal::report::launch_number(replay, launches.front()),
               parts < launches.size() ? "the worst verdict in each range of launches" : "the verdict of each launch",
               "launch " + internal::report::launch_number(replay, launches.back()));
}

std::string difference_map(const Difference& difference, Verdict verdict) {
  if (difference.map.empty() || difference.elements == 0) return "";
  const double part_size = static_cast<double>(difference.elements) / static_cast<double>(difference.map.size());
  std::vector<unsigned> heights;
  heights.reserve(difference.map.size());
  for (const std::uint64_t count : difference.map) {
    // One element in a million must still show.
    const double share = std::min(1.0, static_cast<double>(count) / part_size);
    heights.push_back(count == 0 ? 0 : 30 + static_cast<unsigned>(70 * share));
  }
  return chart(heights.size(), bars(heights, verdict), "element 0", "taller where more differ",
               fmt::format("element {}", difference.elements - 1));
}

std::string more(std::size_t count, std::string_view what) {
  return count == 0 ? "" : fmt::format("<p>And {} more {}. <code>--format json</code> has all.</p>\n", count, what);
}

std::string kernel_table(const Replay& replay) {
  using Counts = std::array<std::size_t, std::size(kVerdictStyles)>;
  std::map<std::string_view, Counts> by_kernel;
  for (const ReplayedLaunch& launch : replay.launches) {
    for (std::size_t i = 0; i < std::size(kVerdictStyles); ++i)
      by_kernel[launch.kernel][i] += kVerdictStyles[i].verdict == launch.verdict;
  }
  std::vector<std::pair<std::string_view, Counts>> rows(by_kernel.begin(), by_kernel.end());
  std::ranges::sort(
      rows, [](const auto& a, const auto& b) { return std::tie(b.second, a.first) < std::tie(a.second, b.first); });

  std::string html = "<h2>Kernels</h2>\n<table>\n<tr><th>Kernel</th>";
  for (const auto& [verdict, title, fill] : kVerdictStyles)
    html += fmt::format(R"(<th class="{}">{}</th>)", name_of(verdict), title);
  html += "</tr>\n";
  const std::size_t shown = std::min(rows.size(), kMaxGroups);
  for (const auto& [kernel, counts] : std::span(rows).first(shown)) {
    html += fmt::format("<tr><td><code>{}</code></td>", escaped(kernel));
    for (const std::size_t count : counts) html += count == 0 ? "<td></td>" : fmt::format("<td>{}</td>", count);
    html += "</tr>\n";
  }
  return html + "</table>\n" + more(rows.size() - shown, "kernels");
}

std::string launch_details(const Replay& replay, const ReplayedLaunch& launch) {
  std::string html = fmt::format("<h3>Launch {} ({})</h3>\n", internal::report::launch_number(replay, launch),
                                 internal::report::describe(launch.config));
  const std::size_t shown = std::min(launch.differences.size(), kMaxArrays);
  for (const Difference& difference : std::span(launch.differences).first(shown)) {
    html +=
        fmt::format("<figure><p>{}</p><p><code>{}</code></p>\n{}</figure>\n",
                    escaped(internal::report::describe_extent(difference)),
                    escaped(internal::report::describe_first(difference)), difference_map(difference, launch.verdict));
  }
  return html + more(launch.differences.size() - shown, "arrays");
}

std::string group_details(const Replay& replay, const internal::report::LaunchGroup& group, bool is_open) {
  const ReplayedLaunch& first = *group.front();
  const std::string causes = internal::report::describe_causes(first);
  const std::string line =
      fmt::format("<code>{}</code>, {}{}{}", escaped(first.kernel), internal::report::launch_numbers(replay, group),
                  causes.empty() ? "" : ": ", escaped(causes));
  if (first.differences.empty()) return "<p>" + line + "</p>\n";
  std::string html = fmt::format("<details{}><summary>{}</summary>\n", is_open ? R"( open="")" : "", line);
  const std::size_t shown = std::min(group.size(), kMaxLaunchesOfGroup);
  for (const ReplayedLaunch* launch : std::span(group).first(shown)) html += launch_details(replay, *launch);
  return html + more(group.size() - shown, "launches") + "</details>\n";
}

std::string section(const Replay& replay, Verdict verdict, std::string_view title) {
  const bool agrees = verdict == Verdict::kSame || verdict == Verdict::kWithinTolerance;
  const std::vector<internal::report::LaunchGroup> groups =
      internal::report::group_launches(replay, [&](const auto& launch) {
        return launch.verdict == verdict && (!agrees || internal::report::has_causes(launch));
      });
  if (groups.empty()) return "";
  std::string html = fmt::format("<h2 class=\"{}\">{}{}</h2>\n", name_of(verdict), title,
                                 agrees ? ", though they depend on execution order or failed in the same way" : "");
  std::size_t left_out = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (i < kMaxGroups) {
      html += group_details(replay, groups[i], verdict == Verdict::kDifferent && i < kOpenGroups);
    } else {
      left_out += groups[i].size();
    }
  }
  return html + more(left_out, "launches");
}

std::string heading(const Outcome& outcome) {
  const Replay& replay = outcome.replay;
  const Tolerance& tolerance = outcome.tolerance;
  const bool passed = outcome.passed();
  const bool is_exact = tolerance.ulps == 0 && tolerance.absolute == 0 && tolerance.relative == 0;
  std::string html = fmt::format(
      "<title>{0}: {1}</title>\n</head>\n<body>\n<h1><span class=\"{2}\">{0}:</span> {1}</h1>\n<p>{3} {4}{5}</p>\n"
      "<p><b>{6}</b></p>\n",
      passed ? "Passed" : "Failed", escaped(outcome.subject), name_of(passed ? Verdict::kSame : Verdict::kDifferent),
      escaped(internal::report::describe_devices(replay)),
      is_exact ? "No tolerance."
               : fmt::format("Tolerance: {} in ULPs, {} absolute, {} relative.", tolerance.ulps, tolerance.absolute,
                             tolerance.relative),
      outcome.is_strict ? " Every launch must agree." : "", internal::report::describe_totals(replay));
  if (replay.is_cut_short) html += fmt::format("<p>{}</p>\n", internal::report::kCutShortNotice);
  for (const std::string& failure : outcome.failures()) {
    html += fmt::format("<p class=\"different\">Failed: {}.</p>\n", escaped(failure));
  }
  return html;
}

}  // namespace

std::string as_html(const Outcome& outcome) {
  const Replay& replay = outcome.replay;
  std::string html = std::string(kHead) + heading(outcome);
  if (!replay.launches.empty()) html += launch_strip(replay) + kernel_table(replay);
  for (const auto& [verdict, title, fill] : kVerdictStyles) html += section(replay, verdict, title);
  return html + "</body>\n</html>\n";
}

}  // namespace twinwarp::cli::formats
