#include "twinwarp/internal/report.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <nlohmann/json.hpp>

#include "runtime/state.h"
#include "support/files.h"
#include "support/text.h"

namespace twinwarp::internal {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report::Finding::Location, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report::Finding, kind, message, locations)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report::Fallback, kernel, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report::Launches, warp, thread, gpu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, findings, launches, fallbacks)

namespace {

constexpr std::pair<Code, std::string_view> kFindingKinds[] = {
    {Code::kIllegalAddress, "out-of-bounds"}, {Code::kInvalidAddressSpace, "out-of-bounds"},
    {Code::kMisalignedAddress, "misaligned"}, {Code::kAssert, "assert"},
    {Code::kLaunchTimeout, "deadlock"},       {Code::kHardwareStackError, "fault"},
    {Code::kIllegalInstruction, "fault"},     {Code::kInvalidProgramCounter, "fault"},
    {Code::kLaunchFailed, "fault"},
};

// A file's name need not be UTF-8, and JSON must be.
std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

void add_fallback(std::vector<Report::Fallback>& fallbacks, Report::Fallback fallback) {
  const auto same = [&](const auto& other) {
    return other.kernel == fallback.kernel && other.reason == fallback.reason;
  };
  if (std::ranges::none_of(fallbacks, same)) fallbacks.push_back(std::move(fallback));
}

}  // namespace

// A SharedReport's file starts with Report::Launches, which every process maps and adds to. A line of JSON follows for
// each finding and fallback, appended by a single write.
class Reporter::Shared {
 public:
  explicit Shared(const char* path)
      : file_(path, O_RDWR | O_APPEND),
        mapping_(mmap(nullptr, sizeof(Report::Launches), PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0)) {
    if (mapping_ == MAP_FAILED) throw_file_error("map", path);
  }
  ~Shared() { munmap(mapping_, sizeof(Report::Launches)); }

  void add_news(const Report& now) {
    auto& total = *static_cast<Report::Launches*>(mapping_);
    for (const auto count : {&Report::Launches::warp, &Report::Launches::thread, &Report::Launches::gpu}) {
      std::atomic_ref(total.*count) += now.launches.*count - shared_.launches.*count;
    }
    // The reader drops repeats, so the backend need not keep its fallbacks in any order.
    if (now.fallbacks.size() != shared_.fallbacks.size()) append({{"fallbacks", now.fallbacks}});
    for (const auto& finding : std::span(now.findings).subspan(shared_.findings.size())) append({{"finding", finding}});
    shared_ = now;
  }

  std::mutex mutex;

 private:
  void append(const Json& entry) {
    const std::string line = to_text(entry, -1);
    if (write(file_.get(), line.data(), line.size()) < 0) std::perror("twinwarp: cannot add to the report");
  }

  Descriptor file_;
  void* mapping_;
  Report shared_;
};

Reporter::Reporter(const backend::Backend& backend) : backend_(backend) {
  // The file is gone if this process has outlived the one that wanted the report.
  const char* path = std::getenv(SharedReport::kVariable);
  std::error_code missing;
  if (path != nullptr && std::filesystem::file_size(path, missing) >= sizeof(Report::Launches) && !missing) {
    shared_ = std::make_unique<Shared>(path);
  }
}

Reporter::~Reporter() = default;

void Reporter::note_error(const Error& error) {
  const auto* row = std::ranges::find(kFindingKinds, error.code(), [](const auto& kind) { return kind.first; });
  if (row != std::end(kFindingKinds)) {
    const std::lock_guard lock(mutex_);
    if (findings_.empty()) findings_.push_back({.kind = std::string(row->second), .message = error.cause()});
  }
  share();
}

Report Reporter::report() const {
  backend::LaunchCounts counts = backend_.launch_counts();
  const std::lock_guard lock(mutex_);
  Report report{.findings = findings_, .launches = {counts.warp, counts.thread, counts.gpu}};
  for (auto& [kernel, reason] : counts.fallbacks)
    add_fallback(report.fallbacks, {std::move(kernel), std::move(reason)});
  return report;
}

void Reporter::share_news() {
  const std::lock_guard lock(shared_->mutex);
  shared_->add_news(report());
}

Report report_of(const Device& device) { return Access::state(device)->reporter.report(); }

void write_report(const Report& report, const std::filesystem::path& path) {
  write_file(path, bytes_of(to_text(report, 2)));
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
  for (const std::string_view line : split(std::string_view(file).substr(sizeof report.launches), '\n')) {
    // A line that a dying process left unfinished has neither key.
    const Json entry = Json::parse(line, nullptr, false);
    if (entry.contains("finding")) report.findings.push_back(entry["finding"]);
    if (!entry.contains("fallbacks")) continue;
    for (const Json& fallback : entry["fallbacks"]) add_fallback(report.fallbacks, fallback);
  }
  return report;
}

}  // namespace twinwarp::internal
