// Findings and refusals as a terminal shows them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/findings/describe.h"
#include "core/report/report.h"
#include "core/symbols/spelling.h"
#include "support/text.h"

namespace twinwarp {
namespace {

// Text from a user's files must not contain terminal control codes.
std::string line_of(std::size_t indent, std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
  return std::string(indent, ' ') + text + "\n";
}

std::string show(std::size_t indent, std::string_view lead, const Finding::Frame& frame) {
  std::string line(lead);
  if (frame.line != 0) line += fmt::format(" {}:{}", frame.file, frame.line);
  if (!frame.binary.empty()) line += " " + frame.binary;
  if (!frame.function.empty())
    line += ", in " + internal::symbols::abbreviated(internal::symbols::without_parameters(frame.function));
  return line_of(indent, line) + (frame.text.empty() ? "" : line_of(indent + 2, "| " + frame.text));
}

std::string show(std::string_view what, const std::optional<Dim3>& index) {
  return index ? fmt::format(", {} ({}, {}, {})", what, index->x, index->y, index->z) : "";
}

std::string show(const Finding::Location& location) {
  const bool is_placed = location.line != 0 || !location.binary.empty();
  std::string text = show(2, location.role + (location.in_ptx ? " at PTX line" : is_placed ? " at" : ""), location);
  if (location.in_ptx) text += line_of(4, "| " + location.instruction);
  if (!location.inside.empty() && !location.kernel.empty()) text += show(4, "inside", location.inside.front());
  for (const Finding::Frame& caller : location.callers) text += show(4, "called from", caller);
  if (location.kernel.empty()) return text;
  return text + line_of(4, "in " + internal::symbols::abbreviated(location.kernel) + show("block", location.block) +
                               show("thread", location.thread));
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string summary_of_findings(const internal::report::Report& report) {
  std::map<std::string, std::size_t> kinds;
  std::uint64_t occurrences = 0;
  for (const Finding& finding : report.findings) {
    ++kinds[finding.kind];
    occurrences += finding.count;
  }
  const std::size_t count = report.findings.size();
  std::string text = count == 0 ? "no findings" : counted(count, "finding", "findings");
  if (occurrences > count) text += fmt::format(", seen {} times", occurrences);
  const char* separator = ":";
  for (const auto& [kind, number] : kinds) text += fmt::format("{} {} {}", std::exchange(separator, ","), number, kind);
  return report.suppressed == 0 ? text : fmt::format("{} ({} suppressed)", text, report.suppressed);
}

std::string show(std::string_view verb, std::span<const internal::report::Report::Refusal> refusals) {
  constexpr std::size_t kMaxShown = 20;
  std::string text;
  for (const auto& [message, program, count] : refusals.first(std::min(refusals.size(), kMaxShown))) {
    text += line_of(0, fmt::format("twinwarp: {}{}{}:", verb, count > 1 ? fmt::format(" {} times", count) : "",
                                   program.empty() ? "" : " in " + program));
    for (const std::string_view line : internal::split(message, '\n')) text += line_of(2, std::string(line));
  }
  if (refusals.size() <= kMaxShown) return text;
  return text + fmt::format("twinwarp: {} {} more, which --report lists\n", verb, refusals.size() - kMaxShown);
}

}  // namespace

std::string to_string(const Finding& finding) {
  std::string head = finding.kind + ": " + finding.message;
  if (finding.bytes != 0) head += fmt::format(" ({} bytes)", finding.bytes);
  if (finding.count > 1) head += fmt::format(" ({} times)", finding.count);
  std::string text = line_of(0, head);
  for (const Finding::Location& location : finding.locations) text += show(location);
  return finding.fix.empty() ? text : text + line_of(2, "fix: " + finding.fix);
}

std::uint64_t internal::report::count_pytorch_operators(const Report& report) {
  std::uint64_t operators = 0;
  for (const auto& [name, count] : report.host_tasks) operators += name.starts_with("aten::") ? count : 0;
  return operators;
}

std::string internal::report::summary_of(const Report& report, bool was_checked) {
  const std::uint64_t launches = report.launches.total();
  std::vector<std::string> parts;
  const bool has_any = !report.findings.empty() || report.suppressed != 0;
  if (has_any || (was_checked && launches != 0)) parts.push_back(summary_of_findings(report));
  parts.push_back(launches == 0 ? "no kernel ran (0 launches)" : counted(launches, "launch", "launches"));
  const std::uint64_t operators = count_pytorch_operators(report);
  if (operators != 0)
    parts.push_back(counted(operators, "built-in PyTorch operator", "built-in PyTorch operators") +
                    " on the CPU, close to a GPU's but not bit-exact");
  std::uint64_t calls = 0;
  for (const auto& [name, count] : report.host_tasks) calls += count;
  calls -= operators;
  if (calls != 0)
    parts.push_back(counted(calls, "library call", "library calls") + ", close to NVIDIA's but not bit-exact");
  if (!report.refusals.empty()) parts.push_back(counted(report.refusals.size(), "refusal", "refusals"));
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string internal::report::describe_refusals(const Report& report) {
  return show("probed", report.probes) + show("refused", report.refusals);
}

}  // namespace twinwarp
