#include "core/findings/log.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/findings/describe.h"
#include "core/findings/fixes.h"
#include "core/findings/library_suppressions.h"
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
    : mode_(mode), suppressions_(is_checking() ? suppressions_from_environment() : Suppressions()) {}

void FindingLog::count_suppressed(std::uint64_t count) {
  suppressed_ += count;
  share_suppressed(count);
}

std::string FindingLog::shown_identity(const Finding& finding, std::uint64_t object) {
  const std::string identity = identity_of(finding);
  const std::string subject = object != 0 ? subject_of(finding, object) : identity;
  auto known = shown_as_.find(identity);
  if (known == shown_as_.end()) known = shown_as_.find(subject);
  std::string shown = known != shown_as_.end() ? known->second : identity;
  shown_as_.try_emplace(identity, shown);
  shown_as_.try_emplace(subject, shown);
  return shown;
}

void FindingLog::add(Finding finding, std::uint64_t object) {
  const std::lock_guard lock(mutex_);
  // Before folding, so that a suppressed finding never hides another.
  if (suppressions_.covers(finding)) return count_suppressed(finding.count);
  if (finding.fix.empty()) finding.fix = usual_fix(finding.kind);
  if (finding.kind == to_string(backend::FindingKind::kRace)) raced_objects_.insert(object);
  const std::string identity = shown_identity(finding, object);
  if (untaken_.find(identity) == nullptr) add_source_text(finding);
  all_.add(identity, finding);
  untaken_.add(identity, finding);
  const bool is_first = share_finding(identity, finding) || first_shared_by_preview_.erase(identity) != 0;
  if (!is_checking()) return;  // Without checks this is a fault, which the program receives as an error.

  const std::lock_guard process_lock(process().mutex);
  if (process().untaken.find(identity) == nullptr) add_source_text(finding);
  process().untaken.add(identity, finding);
  if (!is_first) return;
  print_once(identity, "twinwarp: " + to_string(finding));
  if (std::ranges::any_of(finding.locations, &Finding::Location::in_ptx) && share_advice(kLineInfoAdvice))
    print_once("advice", kLineInfoAdvice);
}

bool FindingLog::has_shown_race(std::uint64_t object) const {
  const std::lock_guard lock(mutex_);
  return raced_objects_.contains(object);
}

void FindingLog::receive(const backend::Finding& found) noexcept {
  try {
    if (mode_ == CheckMode::kOn && is_library_idiom(found)) {
      const std::lock_guard lock(mutex_);
      return count_suppressed(found.count);
    }
    if (!found.follows_race || !has_shown_race(found.object)) add(describe(found), found.object);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "twinwarp: cannot symbolise the locations of a finding: %s\n", error.what());
    add({.kind = std::string(to_string(found.kind)),
         .message = found.message,
         .count = found.count,
         .bytes = found.bytes,
         .fix = found.fix});
  }
}

std::string FindingLog::preview(const backend::Finding& found) noexcept try {
  if (mode_ == CheckMode::kOn && is_library_idiom(found)) return "";
  Finding finding = describe(found);
  if (suppressions_.covers(finding)) return "";
  std::string text = to_string(finding);
  if (finding.fix.empty()) finding.fix = usual_fix(finding.kind);
  add_source_text(finding);
  finding.count = finding.bytes = 0;
  const std::lock_guard lock(mutex_);
  const std::string identity = shown_identity(finding, found.object);
  if (share_finding(identity, finding)) first_shared_by_preview_.insert(identity);
  return text;
} catch (const std::exception&) {
  return found.message;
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
