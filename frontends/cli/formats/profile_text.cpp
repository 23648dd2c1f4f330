#include <fmt/core.h>

#include <algorithm>

#include "core/report/summary.h"
#include "frontends/cli/formats/profile.h"
#include "support/text.h"

namespace twinwarp::cli::formats {
namespace {

using internal::report::printable;
using Row = std::vector<std::string>;

constexpr std::size_t kMaxTableKernels = 10, kMaxTextLines = 8;
constexpr std::size_t kMaxNameLength = 40, kMaxSourceLength = 110;

std::string shortened(std::string_view text, std::size_t length) {
  if (text.size() <= length) return printable(text);
  std::size_t end = length - 3;
  while (end != 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) --end;  // Not inside a character.
  return printable(text.substr(0, end)) + "...";
}

// A long name loses its template arguments, and then its outer namespaces.
std::string short_name(const std::string& whole) {
  if (whole.size() <= kMaxNameLength) return printable(whole);
  std::string name = whole.substr(0, whole.find('<')) + (internal::contains(whole, "<") ? "<...>" : "");
  while (name.size() > kMaxNameLength && internal::contains(name, "::")) name.erase(0, name.find("::") + 2);
  return shortened(name, kMaxNameLength);
}

// The first column is aligned left, and the others right.
std::string aligned(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("  {:<{}}", row[0], widths[0]);
    for (std::size_t column = 1; column < row.size(); ++column)
      text += fmt::format("  {:>{}}", row[column], widths[column]);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string table_of_kernels(const std::vector<const ProfiledKernel*>& kernels) {
  std::vector<Row> rows = {{"", ""}, {"kernel", "launches"}};
  for (const std::string& title : kCounterColumns) {
    const std::size_t space = title.find(' ');
    rows[0].push_back(space != std::string::npos ? title.substr(0, space) : "");
    rows[1].push_back(title.substr(space + 1));
  }
  const std::size_t shown = std::min(kernels.size(), kMaxTableKernels);
  for (const ProfiledKernel* kernel : std::span(kernels).first(shown)) {
    Row& row = rows.emplace_back(Row{short_name(kernel->name), with_commas(kernel->launches)});
    for (const std::string& cell : cells_of(kernel->profile->total)) row.push_back(cell.empty() ? "-" : cell);
  }
  return aligned(rows) +
         (shown == kernels.size() ? "" : fmt::format("  And {} more, which `--report` has.\n", kernels.size() - shown));
}

std::string list_of_worst_lines(const std::vector<const ProfiledKernel*>& kernels) {
  const std::vector<WorstLine> worst = worst_lines(kernels);
  if (worst.empty()) return "No line wastes sectors, has bank conflicts or splits its warps.\n";
  SourceTexts sources;
  std::string text = "The worst lines:\n";
  const std::size_t shown = std::min(worst.size(), kMaxTextLines);
  for (const auto& [kernel, line] : std::span(worst).first(shown)) {
    text += fmt::format("  {}, in {}\n", printable(place_of(*line)), short_name(kernel->name));
    if (const std::string source = sources.text_of(*line); !source.empty())
      text += fmt::format("    | {}\n", shortened(internal::trim(source), kMaxSourceLength));
    for (const std::string& hint : hints_for(line->counters)) text += fmt::format("    {}\n", hint);
  }
  return text +
         (shown == worst.size() ? "" : fmt::format("  And {} more, which `-o F.html` shows.\n", worst.size() - shown));
}

}  // namespace

std::string profile_as_text(const internal::report::Report& report) {
  const std::vector<const ProfiledKernel*> kernels = profiled_kernels(report);
  if (kernels.empty()) return "twinwarp: the profile is empty, since no kernel ran\n";
  std::string text = fmt::format("twinwarp: the profile, for whole warps. {}\n\n{}\n{}", kProfileCaveat,
                                 table_of_kernels(kernels), list_of_worst_lines(kernels));
  std::string regrouped, unfinished;
  bool lacks_lines = false;
  for (const ProfiledKernel* kernel : kernels) {
    if (kernel->profile->is_regrouped) regrouped += (regrouped.empty() ? "" : ", ") + short_name(kernel->name);
    if (kernel->profile->is_unfinished) unfinished += (unfinished.empty() ? "" : ", ") + short_name(kernel->name);
    lacks_lines |= std::ranges::all_of(kernel->profile->lines, &internal::report::LineProfile::is_in_ptx);
  }
  if (!regrouped.empty()) text += fmt::format("\nEstimated: {}\n  {}\n", regrouped, internal::report::kRegroupedNote);
  if (!unfinished.empty())
    text += fmt::format("\nIncomplete: {}\n  {}\n", unfinished, internal::report::kUnfinishedNote);
  if (lacks_lines) {
    text +=
        "\nFor source lines, build with `nvcc -lineinfo`, `twinwarp build --lineinfo` or Numba's "
        "`@cuda.jit(lineinfo=True)`.\n";
  }
  return text;
}

}  // namespace twinwarp::cli::formats
