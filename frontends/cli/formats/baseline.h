// A stored report, against which a profile's counters must not grow.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/report/report.h"

namespace twinwarp::cli::formats {

class Baseline {
 public:
  struct Comparison {
    std::string text;  // Whole lines, for a terminal.
    bool fails = false;
  };

  // Throws unless the file is a report with a profile.
  explicit Baseline(const std::filesystem::path& path);

  Comparison compare(const internal::report::Report& report, double max_percent) const;

 private:
  struct Kernel {
    bool holds(std::string_view counter) const;
    bool holds_any() const;

    std::uint64_t launches = 0;
    bool is_unfinished = false;
    std::map<std::string, std::uint64_t, std::less<>> counters;
  };

  static std::string describe_growth(const Kernel& before, const internal::report::Report::Kernel& now,
                                     double max_percent);

  std::string name_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace twinwarp::cli::formats
