// The profile, for a terminal and as a page.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/report/report.h"

namespace twinwarp::cli::formats {

using ProfiledKernel = internal::report::Report::Kernel;

constexpr const char* kProfileCaveat = "It counts PTX, not a GPU's machine code, and predicts no time.";

// Instructions, sectors and wavefronts, each as 1.
std::uint64_t cost_of(const internal::report::Counters& counters);
// What the line wastes and how to avoid that, the most first.
std::vector<std::string> hints_for(const internal::report::Counters& counters);

// Those with a profile, the costliest first.
std::vector<const ProfiledKernel*> profiled_kernels(const internal::report::Report& report);

struct WorstLine {
  const ProfiledKernel* kernel;
  const internal::report::LineProfile* line;
};
// Those that have a hint, the most wasteful first.
std::vector<WorstLine> worst_lines(const std::vector<const ProfiledKernel*>& kernels);

// The cells of a row of counters. One that does not apply is empty.
extern const std::vector<std::string> kCounterColumns;
std::vector<std::string> cells_of(const internal::report::Counters& counters);

// "12,345"
std::string with_commas(std::uint64_t number);
// "file.cu:12", relative to the working directory if it is under it.
std::string place_of(const internal::report::LineProfile& line);

class SourceTexts {
 public:
  // With spaces for tabs. Empty if the file cannot be read.
  const std::vector<std::string>& lines_of(const std::string& path);
  // The line's source or PTX, or "".
  std::string text_of(const internal::report::LineProfile& line);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

std::string profile_as_text(const internal::report::Report& report);
std::string profile_as_html(const internal::report::Report& report, std::string_view subject);

}  // namespace twinwarp::cli::formats
