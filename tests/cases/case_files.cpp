#include "tests/cases/case_files.h"

#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include "core/system/files.h"
#include "support/text.h"

namespace twinwarp::test {
namespace {

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

bool agree(const Result& printed, const Result& expected) {
  constexpr double kTolerance = 1e-3;
  if (printed.kind != expected.kind) return false;
  if (printed.value == expected.value) return true;
  if (expected.kind != Result::Kind::kClose) return false;
  const double wanted = std::stod(expected.value);
  return std::abs(std::stod(printed.value) - wanted) <= std::abs(wanted) * kTolerance;
}

}  // namespace

CaseSource::CaseSource(std::string_view id) : path_(fmt::format("{}/tests/cases/{}.cu", TWINWARP_SOURCE_DIR, id)) {
  const std::string text = internal::system::read_file(path_);
  for (const std::string_view line : internal::split(text, '\n')) lines_.emplace_back(line);
}

std::vector<std::string> CaseSource::directive(std::string_view key) const {
  const std::string start = fmt::format("// {}: ", key);
  std::vector<std::string> words;
  for (const std::string_view line : lines_) {
    if (!line.starts_with(start)) continue;
    for (const std::string_view word : internal::split(line.substr(start.size()), ' ')) words.emplace_back(word);
  }
  return words;
}

std::map<int, std::string> CaseSource::marked_lines() const {
  std::map<int, std::string> kinds;
  int number = 0;
  for (const std::string& line : lines_) {
    ++number;
    const std::string last_word = line.substr(line.rfind(' ') + 1);
    if (line.ends_with("// fault")) kinds[number] = directive("expect").at(0);
    if (line.ends_with("// finds: " + last_word)) kinds[number] = last_word;
  }
  return kinds;
}

Results parse_results(std::string_view text) {
  static const std::map<std::string_view, Result::Kind> kKinds = {
      {"exact", Result::Kind::kExact}, {"bits", Result::Kind::kBits}, {"close", Result::Kind::kClose}};
  Results results;
  for (const std::string_view line : internal::split(text, '\n')) {
    std::string_view value = line;
    const auto kind = kKinds.find(take_word(value));
    const std::string_view label = take_word(value);
    if (kind == kKinds.end() || label.empty() || value.empty() ||
        (kind->second == Result::Kind::kClose && !internal::to_number<double>(value))) {
      throw std::invalid_argument(fmt::format("this line is not `KIND LABEL VALUE`: {}", line));
    }
    if (!results.try_emplace(std::string(label), Result{kind->second, std::string(value)}).second)
      throw std::invalid_argument(fmt::format("the label '{}' is repeated", label));
  }
  if (results.empty()) throw std::invalid_argument("there are no results");
  return results;
}

Results parse_expected(std::string_view text) {
  const std::string_view header = text.substr(0, text.find('\n'));
  if (!header.starts_with("# ") || !internal::contains(header, ", driver "))
    throw std::invalid_argument("the first line is not `# GPU, driver VERSION`: run scripts/record-expected");
  return parse_results(text.substr(std::min(header.size() + 1, text.size())));
}

std::vector<std::string> differences(const Results& printed, const Results& expected) {
  std::vector<std::string> lines;
  for (const auto& [label, wanted] : expected) {
    const auto found = printed.find(label);
    if (found == printed.end()) {
      lines.push_back(fmt::format("{} is missing", label));
    } else if (!agree(found->second, wanted)) {
      lines.push_back(fmt::format("{} is {}, and the GPU printed {}", label, found->second.value, wanted.value));
    }
  }
  for (const auto& [label, result] : printed) {
    if (!expected.contains(label)) lines.push_back(fmt::format("{} was not printed by the GPU", label));
  }
  return lines;
}

}  // namespace twinwarp::test
