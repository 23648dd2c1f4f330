// Reads the cases: the directives in their sources, and their results. README.md describes the formats.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace twinwarp::test {

class CaseSource {
 public:
  // `id` is the path under tests/cases, with no extension.
  explicit CaseSource(std::string_view id);

  const std::filesystem::path& path() const { return path_; }
  std::string name() const { return path_.stem(); }
  // The words of each line `// KEY: WORDS`.
  std::vector<std::string> directive(std::string_view key) const;
  // By number, from 1: the kind of finding that each line ending in `// fault` or `// finds: KIND` must get.
  std::map<int, std::string> marked_lines() const;

 private:
  std::filesystem::path path_;
  std::vector<std::string> lines_;
};

struct Result {
  enum class Kind { kExact, kBits, kClose };
  Kind kind;
  std::string value;
};
using Results = std::map<std::string, Result>;  // By label.

// Throws std::invalid_argument for a line that is not `KIND LABEL VALUE`, for a repeated label, and for no results.
Results parse_results(std::string_view text);
// Also throws unless the first line names a GPU and its driver.
Results parse_expected(std::string_view text);

// One line for each label that differs, or that only one side has.
std::vector<std::string> differences(const Results& printed, const Results& expected);

}  // namespace twinwarp::test
