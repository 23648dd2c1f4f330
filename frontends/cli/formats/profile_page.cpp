// One HTML page, with no script and no external resource.
#include <fmt/core.h>

#include <algorithm>

#include "frontends/cli/formats/outcome.h"
#include "frontends/cli/formats/profile.h"
#include "support/text.h"

namespace twinwarp::cli::formats {
namespace {

using internal::report::LineProfile;

constexpr std::size_t kMaxListedKernels = 100, kOpenKernels = 5, kMaxPageLines = 10;
// The lines that are shown around one that ran.
constexpr std::uint32_t kContextLines = 3;

constexpr std::string_view kProfileHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<style>
body { font: 14px/1.45 system-ui, sans-serif; max-width: 86em; margin: 1.5em auto; padding: 0 1.2em; color: #1c2128; background: #fff }
h1 { font-size: 1.5em; margin: 0 0 .2em } h2 { font-size: 1.15em; margin: 1.4em 0 .4em } h1, summary, li { overflow-wrap: anywhere }
p { margin: .3em 0 } code { font: 12.5px/1.5 ui-monospace, "DejaVu Sans Mono", monospace }
a { color: #0a66b2; text-decoration: none } a:hover { text-decoration: underline }
.quiet, th, .number { color: #57606a } .wide { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: 0 .55em; text-align: right; vertical-align: top; white-space: nowrap }
th { font-size: 12px; line-height: 1.2; font-weight: 600; white-space: normal; vertical-align: bottom; padding-bottom: .3em; border-bottom: 1px solid #d8dce1 }
.text { text-align: left; width: 100%; min-width: 24em; white-space: pre-wrap; overflow-wrap: anywhere }
.kernels td { padding: .2em .55em; border-bottom: 1px solid #eef0f3 }
.source { margin: .5em 0 } .source td { font-size: 12.5px; line-height: 19px } .idle { color: #8c959f }
.hint { text-align: left; white-space: normal; color: #9a3412; padding-bottom: .3em } .hint::before { content: "\21b3  " }
tr:target { outline: 2px solid #0a66b2 }
ol { margin: 0; padding-left: 1.6em } li { margin: .25em 0 }
details { border-top: 1px solid #d8dce1; margin-top: 1em; padding-top: .6em } summary { cursor: pointer; font-size: 1.1em; font-weight: 600 }
</style>
)";

// A kernel's listing leaves out the columns that are empty in its total, to make room for the source.
std::string cells(std::string_view tag, const std::vector<std::string>& texts,
                  const std::vector<std::string>& totals = kCounterColumns) {
  std::string html;
  for (std::size_t column = 0; column < texts.size(); ++column) {
    if (!totals[column].empty()) html += fmt::format("<{0}>{1}</{0}>", tag, texts[column]);
  }
  return html;
}

double share_of(std::uint64_t part, std::uint64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1));
}

// "61.5% integer, 38.5% memory"
std::string instruction_mix(const internal::report::Counters& counters) {
  using internal::report::Counter;
  std::multimap<std::uint64_t, std::string, std::greater<>> classes;
  for (std::size_t at = counters.index_of(Counter::kFirstClass); at < counters.values.size(); ++at) {
    const std::string name = internal::replace_all(internal::report::kCounterNames[at], "_instructions", "");
    if (counters.values[at] != 0) classes.emplace(counters.values[at], internal::replace_all(name, "_", " "));
  }
  std::string text;
  for (const auto& [count, name] : classes)
    text += fmt::format("{}{:.1f}% {}", text.empty() ? "" : ", ",
                        100 * share_of(count, counters[Counter::kInstructions]), name);
  return text;
}

class ProfilePage {
 public:
  explicit ProfilePage(const internal::report::Report& report) : kernels_(profiled_kernels(report)) {}

  std::string body() {
    if (kernels_.empty()) return "<p>No kernel ran.</p>\n";
    std::string html = summary_table() + worst_list();
    for (std::size_t index = 0; index < std::min(kernels_.size(), kMaxListedKernels); ++index)
      html += kernel_section(index);
    if (kernels_.size() > kMaxListedKernels)
      html += fmt::format("<p>And {} more kernels. <code>--report</code> has all.</p>\n",
                          kernels_.size() - kMaxListedKernels);
    return html;
  }

 private:
  std::string anchor_of(const ProfiledKernel* kernel, const LineProfile* line) const {
    return fmt::format("k{}-{}", std::ranges::find(kernels_, kernel) - kernels_.begin(),
                       line - kernel->profile->lines.data());
  }

  std::string summary_table() const {
    std::string html = fmt::format(
        "<h2>Kernels</h2>\n<div class=\"wide\"><table class=\"kernels\">\n<tr><th "
        "class=\"text\">kernel</th><th>launches</th>{}</tr>\n",
        cells("th", kCounterColumns));
    for (std::size_t index = 0; index < std::min(kernels_.size(), kMaxListedKernels); ++index) {
      const ProfiledKernel& kernel = *kernels_[index];
      html += fmt::format("<tr><td class=\"text\"><a href=\"#k{}\"><code>{}</code></a>{}</td><td>{}</td>{}</tr>\n",
                          index, escaped(kernel.name), kernel.profile->is_regrouped ? " (estimated)" : "",
                          with_commas(kernel.launches), cells("td", cells_of(kernel.profile->total)));
    }
    return html + "</table></div>\n";
  }

  std::string worst_list() const {
    std::vector<WorstLine> worst = worst_lines(kernels_);
    if (worst.empty()) return "";
    worst.resize(std::min(worst.size(), kMaxPageLines));
    std::string html = "<h2>The worst lines</h2>\n<ol>\n";
    for (const auto& [kernel, line] : worst) {
      html +=
          fmt::format("<li><a href=\"#{}\"><code>{}</code></a> in <code>{}</code>. {}</li>\n", anchor_of(kernel, line),
                      escaped(place_of(*line)), escaped(kernel->name), hints_for(line->counters).front());
    }
    return html + "</ol>\n";
  }

  std::string kernel_section(std::size_t index) {
    const ProfiledKernel& kernel = *kernels_[index];
    std::string html = fmt::format(
        "<details id=\"k{}\"{}><summary>{}</summary>\n<p class=\"quiet\">Instructions: {}.</p>\n", index,
        index < kOpenKernels ? " open=\"\"" : "", escaped(kernel.name), instruction_mix(kernel.profile->total));
    if (kernel.profile->is_regrouped) html += fmt::format("<p>{}</p>\n", internal::report::kRegroupedNote);
    if (kernel.profile->is_unfinished) html += fmt::format("<p>{}</p>\n", internal::report::kUnfinishedNote);
    for (std::span<const LineProfile> rest = kernel.profile->lines; !rest.empty();) {
      const auto others =
          std::ranges::find_if(rest, [&](const LineProfile& line) { return line.file != rest[0].file; });
      html += listing(kernel, {rest.begin(), others});
      rest = {others, rest.end()};
    }
    return html + "</details>\n";
  }

  // The lines are of one file.
  std::string listing(const ProfiledKernel& kernel, std::span<const LineProfile> lines) {
    const bool is_ptx = lines[0].is_in_ptx();
    const std::string place = place_of(lines[0]);
    const std::vector<std::string>& source = sources_.lines_of(is_ptx ? "" : lines[0].file);
    std::uint64_t highest = 0;
    for (const LineProfile& line : kernel.profile->lines) highest = std::max(highest, cost_of(line.counters));
    std::string html = fmt::format(
        "<div class=\"wide\"><table class=\"source\">\n<tr><th></th><th class=\"text\">{}</th><th>cost</th>{}</tr>\n",
        escaped(is_ptx ? "The PTX of " + lines[0].file : place.substr(0, place.rfind(':'))),
        cells("th", kCounterColumns, cells_of(kernel.profile->total)));
    std::uint32_t next = lines[0].number;
    const auto add_idle = [&](std::uint32_t end) {
      for (; next < end && next <= source.size(); ++next)
        html += fmt::format("<tr class=\"idle\"><td>{}</td><td class=\"text\"><code>{}</code></td></tr>\n", next,
                            escaped(source[next - 1]));
    };
    for (const LineProfile& line : lines) {
      if (!source.empty() && line.number > next + 2 * kContextLines) {
        add_idle(next + 1);
        html += "<tr class=\"idle\"><td>&#8942;</td></tr>\n";
        next = line.number - 1;
      }
      add_idle(line.number);
      html += line_rows(kernel, line, highest);
      next = line.number + 1;
    }
    return html + "</table></div>\n";
  }

  std::string line_rows(const ProfiledKernel& kernel, const LineProfile& line, std::uint64_t highest) {
    const std::uint64_t cost = cost_of(line.counters);
    std::string html = fmt::format(
        "<tr id=\"{}\" style=\"background: rgba(249, 115, 22, {:.2f})\"><td class=\"number\">{}</td><td "
        "class=\"text\"><code>{}</code></td><td>{:.0f}%</td>{}</tr>\n",
        anchor_of(&kernel, &line), 0.02 + 0.48 * share_of(cost, highest), line.number, escaped(sources_.text_of(line)),
        100 * share_of(cost, cost_of(kernel.profile->total)),
        cells("td", cells_of(line.counters), cells_of(kernel.profile->total)));
    for (const std::string& hint : hints_for(line.counters))
      html += fmt::format("<tr><td></td><td class=\"hint\" colspan=\"{}\">{}</td></tr>\n", kCounterColumns.size() + 2,
                          hint);
    return html;
  }

  std::vector<const ProfiledKernel*> kernels_;
  SourceTexts sources_;
};

}  // namespace

std::string profile_as_html(const internal::report::Report& report, std::string_view subject) {
  return fmt::format(
      "{0}<title>Profile of {1}</title>\n</head>\n<body>\n<h1>Profile of {1}</h1>\n<p class=\"quiet\">{2} A line's "
      "cost is its "
      "share of the kernel's instructions, sectors and wavefronts.</p>\n{3}</body>\n</html>\n",
      kProfileHead, escaped(subject), kProfileCaveat, ProfilePage(report).body());
}

}  // namespace twinwarp::cli::formats
