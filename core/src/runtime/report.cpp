#include "twinwarp/internal/report.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>

#include "findings/log.h"
#include "findings/shared_report.h"
#include "runtime/state.h"
#include "support/files.h"
#include "twinwarp/internal/text.h"

namespace twinwarp::internal {

namespace {

constexpr std::pair<Code, std::string_view> kFindingKinds[] = {
    {Code::kIllegalAddress, "out-of-bounds"}, {Code::kInvalidAddressSpace, "out-of-bounds"},
    {Code::kMisalignedAddress, "misaligned"}, {Code::kAssert, "assert"},
    {Code::kLaunchTimeout, "timeout"},        {Code::kHardwareStackError, "fault"},
    {Code::kIllegalInstruction, "fault"},     {Code::kInvalidProgramCounter, "fault"},
    {Code::kLaunchFailed, "fault"},
};

Report launches_of(const backend::Backend& backend) {
  backend::LaunchCounts counts = backend.launch_counts();
  Report report{.launches = {counts.warp, counts.thread, counts.gpu}};
  for (auto& [kernel, reason] : counts.fallbacks)
    add_fallback(report.fallbacks, {std::move(kernel), std::move(reason)});
  return report;
}

}  // namespace

class Reporter::Shared {
 public:
  explicit Shared(const std::filesystem::path& path)
      : path_(path),
        mapping_(mmap(nullptr, sizeof(Report::Launches), PROT_READ | PROT_WRITE, MAP_SHARED,
                      Descriptor(path, O_RDWR).get(), 0)) {
    if (mapping_ == MAP_FAILED) throw_file_error("map", path);
  }
  ~Shared() { munmap(mapping_, sizeof(Report::Launches)); }

  void add_news(const Report& now) {
    auto& total = *static_cast<Report::Launches*>(mapping_);
    for (const auto count : {&Report::Launches::warp, &Report::Launches::thread, &Report::Launches::gpu}) {
      std::atomic_ref(total.*count) += now.launches.*count - shared_.launches.*count;
    }
    // The reader drops repeats, so the backend need not keep its fallbacks in any order.
    if (now.fallbacks.size() != shared_.fallbacks.size()) share_fallbacks(path_, now.fallbacks);
    shared_ = now;
  }

  std::mutex mutex;

 private:
  std::filesystem::path path_;
  void* mapping_;
  Report shared_;
};

Reporter::Reporter(const backend::Backend& backend, std::shared_ptr<FindingLog> log)
    : backend_(backend), log_(std::move(log)) {
  if (const auto path = shared_report_path(); !path.empty()) shared_ = std::make_unique<Shared>(path);
}

Reporter::~Reporter() = default;

void Reporter::note_error(const Error& error) {
  const auto* row = std::ranges::find(kFindingKinds, error.code(), [](const auto& kind) { return kind.first; });
  if (row != std::end(kFindingKinds) && !log_->is_checking()) {
    const bool is_deadlock = error.code() == Code::kLaunchTimeout && contains(error.cause(), ": a deadlock:");
    std::call_once(has_faulted_, [&] {
      log_->add({.kind = std::string(is_deadlock ? "deadlock" : row->second), .message = error.cause()});
    });
  }
  share();
}

Report Reporter::report() const {
  Report report = launches_of(backend_);
  log_->fill(report);
  return report;
}

void Reporter::share_news() {
  const std::lock_guard lock(shared_->mutex);
  shared_->add_news(launches_of(backend_));
}

Report report_of(const Device& device) { return Access::state(device)->reporter.report(); }

}  // namespace twinwarp::internal
