// Findings as a terminal shows them.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "findings/describe.h"
#include "twinwarp/internal/report.h"

namespace twinwarp {
namespace {

// What comes from a user's files must not steer the terminal.
std::string line_of(std::size_t indent, std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
  return std::string(indent, ' ') + text + "\n";
}

std::string show(std::size_t indent, std::string_view lead, const Finding::Frame& frame) {
  std::string line(lead);
  if (frame.line != 0) line += fmt::format(" {}:{}", frame.file, frame.line);
  if (!frame.binary.empty()) line += " " + frame.binary;
  if (!frame.function.empty()) line += ", in " + internal::without_parameters(frame.function);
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
  return text + line_of(4, "in " + location.kernel + show("block", location.block) + show("thread", location.thread));
}

}  // namespace

std::string to_string(const Finding& finding) {
  std::string head = finding.kind + ": " + finding.message;
  if (finding.bytes != 0) head += fmt::format(" ({} bytes)", finding.bytes);
  if (finding.count > 1) head += fmt::format(" ({} times)", finding.count);
  std::string text = line_of(0, head);
  for (const Finding::Location& location : finding.locations) text += show(location);
  return text;
}

std::string internal::summary_of(const Report& report) {
  std::map<std::string, std::size_t> kinds;
  std::uint64_t occurrences = 0;
  for (const Finding& finding : report.findings) {
    ++kinds[finding.kind];
    occurrences += finding.count;
  }
  const std::size_t count = report.findings.size();
  std::string text = count == 0 ? "no findings" : fmt::format("{} finding{}", count, count == 1 ? "" : "s");
  if (occurrences > count) text += fmt::format(", seen {} times", occurrences);
  const char* separator = ":";
  for (const auto& [kind, number] : kinds) text += fmt::format("{} {} {}", std::exchange(separator, ","), number, kind);
  return report.suppressed == 0 ? text : fmt::format("{} ({} suppressed)", text, report.suppressed);
}

}  // namespace twinwarp
