#include "core/findings/suppressions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include "core/findings/describe.h"
#include "core/symbols/spelling.h"
#include "core/system/descriptor.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::findings {
namespace {

std::string_view without_comment(std::string_view line) {
  if (line.starts_with('#')) return {};
  return trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
}

bool matches(const std::string& pattern, const std::string& text) {
  return !text.empty() && (pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0);
}

bool names_function(const std::string& pattern, const std::string& function) {
  return matches(pattern, function) || matches(pattern, symbols::without_parameters(function));
}

bool points_at(const std::string& pattern, const Finding::Frame& frame) {
  for (const std::string& path : {frame.file, fmt::format("{}:{}", frame.file, frame.line)}) {
    if (frame.line != 0 && (matches(pattern, path) || matches("*/" + pattern, path))) return true;
  }
  return names_function(pattern, frame.function);
}

}  // namespace

Suppressions::Suppressions(const std::filesystem::path& path) {
  std::string text = system::read_file(path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::size_t number = 0;
  for (const std::string_view whole : split(text, '\n')) {
    ++number;
    const std::string_view line = without_comment(trim(whole));
    if (line.empty()) continue;
    const std::string_view kind = line.substr(0, line.find_first_of(" \t"));
    const std::string_view pattern = trim(line.substr(kind.size()));
    const bool is_known = kind == "*" || backend::parse_finding_kind(kind);
    if (!is_known || pattern.empty()) {
      throw Error(
          {.code = Code::kInvalidValue,
           .cause = fmt::format("{}:{}: '{}' {}", path.string(), number, kind,
                                is_known ? "has no pattern after it" : "is not a kind of finding"),
           .remedy = fmt::format("A rule is a kind and a pattern, as in `race reduce.cu:42`. The kinds are {}, *.",
                                 fmt::join(backend::kFindingKindNames, ", "))});
    }
    rules_.push_back({std::string(kind), std::string(pattern)});
  }
}

bool Suppressions::covers(const Finding& finding) const {
  for (const Rule& rule : rules_) {
    if (rule.kind != "*" && rule.kind != finding.kind) continue;
    if (rule.pattern == "*") return true;
    const auto is_meant = [&](const Finding::Frame& frame) { return points_at(rule.pattern, frame); };
    for (const Finding::Location& location : primary_locations(finding)) {
      if (names_function(rule.pattern, location.kernel) || std::ranges::any_of(frames_of(location), is_meant))
        return true;
    }
  }
  return false;
}

}  // namespace twinwarp::internal::findings
