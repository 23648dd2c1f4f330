#include "core/findings/log.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/findings/describe.h"
#include "core/findings/shared_report.h"
#include "core/raw/checks.h"

namespace twinwarp::internal::findings {
namespace {

constexpr const char* kLineInfoAdvice =
    "twinwarp: for source lines, build with `nvcc -lineinfo`, `twinwarp build --lineinfo` or Numba's "
    "`@cuda.jit(lineinfo=True)`\n";

struct Process {
  std::mutex mutex;
  std::set<std::string> printed;
  FoldedFindings untaken;
};

// Never destroyed: leaks are reported after every destructor.
Process& process() {
  static auto& one = *new Process;
  return one;
}

// The caller holds the process's mutex.
void print_once(const std::string& identity, const std::string& text) {
  if (process().printed.insert(identity).second) std::fputs(text.c_str(), stderr);
}

Suppressions suppressions_from_environment() {
  const char* path = std::getenv(raw::kSuppressVariable);
  return path != nullptr && *path != '\0' ? Suppressions(path) : Suppressions();
}

}  // namespace

void FoldedFindings::add(const std::string& identity, const Finding& finding) {
  const auto [entry, is_new] = index_.try_emplace(identity, findings_.size());
  if (is_new) {
    findings_.push_back(finding);
    return;
  }
  findings_[entry->second].count += finding.count;
  findings_[entry->second].bytes += finding.bytes;
}

const Finding* FoldedFindings::find(const std::string& identity) const {
  const auto entry = index_.find(identity);
  return entry != index_.end() ? &findings_[entry->second] : nullptr;
}

FindingLog::FindingLog(CheckMode mode)
    : is_checking_(mode != CheckMode::kOff),
      suppressions_(is_checking_ ? suppressions_from_environment() : Suppressions()) {}

void FindingLog::add(Finding finding) {
  const std::lock_guard lock(mutex_);
  if (suppressions_.covers(finding)) {
    suppressed_ += finding.count;
    share_suppressed(finding.count);
    return;
  }
  const std::string identity = identity_of(finding);
  if (untaken_.find(identity) == nullptr) add_source_text(finding);
  all_.add(identity, finding);
  untaken_.add(identity, finding);
  const bool is_first = share_finding(identity, finding);
  if (!is_checking_) return;  // Without checks this is a fault, which the program receives as an error.

  const std::lock_guard process_lock(process().mutex);
  if (process().untaken.find(identity) == nullptr) add_source_text(finding);
  process().untaken.add(identity, finding);
  if (!is_first) return;
  print_once(identity, "twinwarp: " + to_string(finding));
  if (std::ranges::any_of(finding.locations, &Finding::Location::in_ptx) && share_advice(kLineInfoAdvice))
    print_once("advice", kLineInfoAdvice);
}

void FindingLog::receive(const backend::Finding& found) noexcept {
  try {
    add(describe(found));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "twinwarp: cannot symbolise the locations of a finding: %s\n", error.what());
    add({.kind = std::string(to_string(found.kind)), .message = found.message});
  }
}

void FindingLog::fill(report::Report& report) const {
  const std::lock_guard lock(mutex_);
  report.findings = all_.all();
  report.suppressed = suppressed_;
}

std::vector<Finding> FindingLog::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(untaken_, {}).all();
}

}  // namespace twinwarp::internal::findings

namespace twinwarp::internal::raw {

void require_valid_suppressions() { findings::suppressions_from_environment(); }

std::vector<Finding> take_process_findings() {
  const std::lock_guard lock(findings::process().mutex);
  return std::exchange(findings::process().untaken, {}).all();
}

}  // namespace twinwarp::internal::raw
