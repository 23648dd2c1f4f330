#include "findings/shared_report.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "findings/json.h"
#include "findings/log.h"
#include "support/files.h"
#include "twinwarp/internal/text.h"

namespace twinwarp::internal {
namespace {

// The file is gone if this process has outlived the one that wanted the report.
bool is_there(const std::filesystem::path& path) {
  std::error_code missing;
  return std::filesystem::file_size(path, missing) >= sizeof(Report::Launches) && !missing;
}

void append(const std::filesystem::path& path, const Json& entry) {
  if (!is_there(path)) return;
  const std::string line = to_text(entry, -1);
  const Descriptor file(path, O_WRONLY | O_APPEND);
  if (write(file.get(), line.data(), line.size()) < 0) std::perror("twinwarp: cannot add to the report");
}

}  // namespace

void add_fallback(std::vector<Report::Fallback>& fallbacks, Report::Fallback fallback) {
  const auto same = [&](const auto& other) {
    return other.kernel == fallback.kernel && other.reason == fallback.reason;
  };
  if (std::ranges::none_of(fallbacks, same)) fallbacks.push_back(std::move(fallback));
}

std::filesystem::path shared_report_path() {
  const char* path = std::getenv(SharedReport::kVariable);
  return path != nullptr && is_there(path) ? path : "";
}

void share_finding(const std::filesystem::path& path, const std::string& identity, const Finding& finding) {
  append(path, {{"identity", identity}, {"finding", json_of(finding)}});
}

void share_suppressed(const std::filesystem::path& path, std::uint64_t count) { append(path, {{"suppressed", count}}); }

bool claim(const std::filesystem::path& path, const std::string& name) {
  if (!is_there(path)) return true;
  const Descriptor lock(path, O_RDONLY);
  TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX));
  const Json entry = {{"claimed", name}};
  const bool is_first = !contains(read_file(path), to_text(entry, -1));
  if (is_first) append(path, entry);
  flock(lock.get(), LOCK_UN);  // A child that was forked meanwhile has the descriptor too.
  return is_first;
}

void share_fallbacks(const std::filesystem::path& path, const std::vector<Report::Fallback>& fallbacks) {
  append(path, {{"fallbacks", fallbacks}});
}

SharedReport::SharedReport() {
  std::string name = temporary_pattern();
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) throw_file_error("create", name);
  const int error = posix_fallocate(descriptor, 0, sizeof(Report::Launches));
  close(descriptor);
  if (error != 0) {
    unlink(name.c_str());
    errno = error;
    throw_file_error("write", name);
  }
  path_ = name;
}

SharedReport::~SharedReport() { unlink(path_.c_str()); }

Report SharedReport::read() const {
  const std::string file = read_file(path_);
  Report report;
  if (file.size() < sizeof report.launches) return report;
  std::memcpy(&report.launches, file.data(), sizeof report.launches);
  FoldedFindings findings;
  for (const std::string_view line : split(std::string_view(file).substr(sizeof report.launches), '\n')) {
    // A line that a dying process left unfinished has none of the keys.
    const Json entry = Json::parse(line, nullptr, false);
    if (entry.contains("finding")) findings.add(entry["identity"], finding_of(entry["finding"]));
    if (entry.contains("suppressed")) report.suppressed += entry["suppressed"].get<std::uint64_t>();
    if (!entry.contains("fallbacks")) continue;
    for (const Json& fallback : entry["fallbacks"]) add_fallback(report.fallbacks, fallback);
  }
  report.findings = findings.all();
  return report;
}

}  // namespace twinwarp::internal
