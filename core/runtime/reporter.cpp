#include <algorithm>
#include <utility>

#include "core/findings/kernel_times.h"
#include "core/findings/ledger.h"
#include "core/findings/log.h"
#include "core/findings/shared_report.h"
#include "core/report/refusals.h"
#include "core/report/report.h"
#include "core/runtime/state.h"

namespace twinwarp::internal::runtime {
namespace {

constexpr std::pair<Code, backend::FindingKind> kFindingKinds[] = {
    {Code::kIllegalAddress, backend::FindingKind::kOutOfBounds},
    {Code::kInvalidAddressSpace, backend::FindingKind::kOutOfBounds},
    {Code::kMisalignedAddress, backend::FindingKind::kMisaligned},
    {Code::kAssert, backend::FindingKind::kAssert},
    {Code::kLaunchTimeout, backend::FindingKind::kTimeout},
    {Code::kHardwareStackError, backend::FindingKind::kFault},
    {Code::kIllegalInstruction, backend::FindingKind::kFault},
    {Code::kInvalidProgramCounter, backend::FindingKind::kFault},
    {Code::kLaunchFailed, backend::FindingKind::kFault},
};

}  // namespace

Reporter::Reporter(backend::Backend& backend, std::shared_ptr<findings::FindingLog> log)
    : backend_(backend), ledger_(findings::shared_ledger()), log_(std::move(log)) {}

void Reporter::note_error(const Error& error) {
  const auto* row = std::ranges::find(kFindingKinds, error.code(), [](const auto& kind) { return kind.first; });
  if (row != std::end(kFindingKinds) && !log_->is_checking()) {
    const bool is_deadlock = dynamic_cast<const backend::DeadlockError*>(&error) != nullptr;
    std::call_once(has_faulted_, [&] {
      log_->add({.kind = std::string(to_string(is_deadlock ? backend::FindingKind::kDeadlock : row->second)),
                 .message = error.cause()});
    });
  }
  if (counts_refusals_ && report::is_refusal(error)) {
    findings::share_refusal(error.what());
    const std::lock_guard lock(mutex_);
    const auto known = std::ranges::find(refusals_, std::string_view(error.what()), &report::Report::Refusal::message);
    ++(known != refusals_.end() ? *known : refusals_.emplace_back(report::Report::Refusal{error.what(), "", 0})).count;
  }
  share();
}

report::Report Reporter::report() const {
  backend::LaunchCounts counts = backend_.launch_counts();
  report::Report report{.launches = {counts.warp, counts.thread, counts.gpu}};
  for (auto& [kernel, reason] : counts.fallbacks) report.fallbacks.push_back({std::move(kernel), std::move(reason)});
  report.cache = {counts.cache_hits, counts.cache_misses};
  std::vector<backend::KernelUse> uses;
  backend_.for_each_kernel([&](const backend::KernelUse& use) { uses.push_back(use); });
  report.kernels = findings::list_kernels(uses);
  log_->fill(report);
  const std::lock_guard lock(mutex_);
  report.refusals = refusals_;
  return report;
}

void Reporter::share_new_counts() {
  const std::lock_guard lock(mutex_);
  const backend::LaunchCounts counts = backend_.launch_counts();
  const report::Report::Launches before = std::exchange(shared_launches_, {counts.warp, counts.thread, counts.gpu});
  const report::Report::Cache cache = std::exchange(shared_cache_, {counts.cache_hits, counts.cache_misses});
  ledger_->add({.launches = {counts.warp - before.warp, counts.thread - before.thread, counts.gpu - before.gpu},
                .cache = {counts.cache_hits - cache.hits, counts.cache_misses - cache.misses}});
  backend_.take_kernel_changes([&](const backend::KernelUse& use) {
    const findings::Ledger::Amount amount{.count = use.launches,
                                          .compile_nanoseconds = static_cast<std::uint64_t>(use.compile_time.count()),
                                          .run_nanoseconds = static_cast<std::uint64_t>(use.run_time.count())};
    ledger_->add(findings::Ledger::Kind::kKernel, use.symbol, amount, [&] { return std::string(use.symbol); });
  });
  if (std::exchange(shared_fallbacks_, counts.fallbacks.size()) == counts.fallbacks.size()) return;
  for (const auto& [kernel, reason] : counts.fallbacks) findings::share_fallback({kernel, reason});
}

}  // namespace twinwarp::internal::runtime

namespace twinwarp::internal::report {

Report report_of(const Device& device) { return Access::state(device)->reporter.report(); }

}  // namespace twinwarp::internal::report
