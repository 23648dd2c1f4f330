// How a process adds to a SharedReport. Its file starts with Report::Launches, which every process maps and adds to.
// A line of JSON follows for each other piece of news, appended by a single write. An empty path means no report.
#pragma once

#include "twinwarp/internal/report.h"

namespace twinwarp::internal {

// The one that the environment names.
std::filesystem::path shared_report_path();

// Of a repeat, only the counts are read.
void share_finding(const std::filesystem::path& path, const std::string& identity, const Finding& finding);
void share_suppressed(const std::filesystem::path& path, std::uint64_t count);
void share_fallbacks(const std::filesystem::path& path, const std::vector<Report::Fallback>& fallbacks);

// Unless it is there already.
void add_fallback(std::vector<Report::Fallback>& fallbacks, Report::Fallback fallback);

// True for the first of all processes to ask for `name`.
bool claim(const std::filesystem::path& path, const std::string& name);

}  // namespace twinwarp::internal
