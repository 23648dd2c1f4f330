// Turns the fault that ends a launch into a finding.
#include <mutex>
#include <set>

#include "backend_sim/check/block_checks.h"

namespace twinwarp::sim::check {
namespace {

FindingKind finding_kind(FaultKind kind) {
  switch (kind) {
    case FaultKind::kIllegalAddress:
      return FindingKind::kOutOfBounds;
    case FaultKind::kMisalignedAddress:
      return FindingKind::kMisaligned;
    case FaultKind::kAssertion:
      return FindingKind::kAssert;
    case FaultKind::kDeadlock:
      return FindingKind::kDeadlock;
    case FaultKind::kBadMask:
      return FindingKind::kBadMask;
    case FaultKind::kMbarrier:
      return FindingKind::kMbarrier;
    case FaultKind::kTimeout:
      return FindingKind::kTimeout;
    case FaultKind::kTrap:
    case FaultKind::kInterrupt:
    case FaultKind::kOther:
      break;
  }
  return FindingKind::kFault;
}

}  // namespace

void BlockChecks::on_fault(const Fault& fault, std::span<const std::uint32_t> threads) {
  // A trap is what the kernel asked for.
  if (fault.kind == FaultKind::kTrap && !launch_->findings.is_strict()) return;
  const std::lock_guard lock(checker_);
  const std::uint32_t culprit = fault.thread.value_or(latest_thread_);
  if (threads.empty()) threads = {&culprit, 1};
  const auto kind = finding_kind(fault.kind);
  constexpr std::size_t kMaxPlaces = 8;
  if (threads.size() == 1 && threads_[threads[0]].is_out_of_bounds) return;
  launch_->findings.add(kind, ~0U, 0, [&] {
    backend::Finding finding{.message = fault.cause};
    if (kind == FindingKind::kOutOfBounds && threads_[threads[0]].missed_block_at == threads_[threads[0]].site)
      finding.message = "access to the shared memory of a block that has exited";
    std::set<std::uint32_t> lines;
    for (const std::uint32_t thread : threads) {
      if (lines.size() == kMaxPlaces || !lines.insert(checker_.sites.first_on_same_line(threads_[thread].site)).second)
        continue;
      finding.places.push_back(here(thread, kind == FindingKind::kDeadlock ? Role::kWaits : Role::kFailed));
    }
    return finding;
  });
}

}  // namespace twinwarp::sim::check
