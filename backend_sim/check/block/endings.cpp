#include "backend_sim/check/block/endings.h"

#include <fmt/core.h>

#include <set>

namespace twinwarp::sim::check {
namespace {

constexpr const char* kStayFix =
    "Synchronise the cluster after the last access to another block's shared memory, before any block exits.";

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

void report_unfinished(BlockState& block, const Record& access, std::uint64_t offset) {
  const bool is_own = access.block == block.order.block();
  const Task* task = block.launch->task.get();
  const Subject subject = block.names().subject_at(nullptr, offset);
  block.launch->findings.add(
      {is_own ? FindingKind::kRace : FindingKind::kOutOfBounds, subject.id(), access.site, 0, access.block}, [&] {
        return subject.about(
            {.message = fmt::format(
                 "{} at {} {}", name_of(access, task), subject.where(),
                 is_own ? "may still be in flight when its block exits" : "is in another block, which may have exited"),
             .places = {place_of(access, task, backend::access_role(access.is_store), offset % kLineBytes)},
             .fix = is_own ? "Wait for it before the block ends: for a bulk store, with cp.async.bulk.wait_group.read."
                           : kStayFix});
      });
}

}  // namespace

void check_exit(BlockState& block) {
  block.order.sync_block();  // A block lives as long as its last thread.
  const Record exit{.manner = Manner::kGrouped, .block = block.order.block(), .time = block.order.time()};
  for (std::uint64_t offset = 0; offset < block.shared->bytes(); offset += kLineBytes) {
    Page& page = block.shared->page(offset);
    if (page.lines().empty()) continue;
    for (const Entry& entry : page.line(line_in_page(offset))) {
      if (entry.record.manner == Manner::kProduct) continue;  // It does harm only if its result is read.
      if (!block.order.is_in_cluster(entry.record.block) ||
          (entry.record.block == exit.block && !entry.record.is_in_proxy()))
        continue;
      if (const ByteMask unfinished = block.order.unfinished(entry.record, exit, entry.bytes))
        report_unfinished(block, entry.record, offset + std::countr_zero(unfinished));
    }
  }
}

void report_fault(BlockState& block, const Bounds& bounds, const Fault& fault, std::span<const std::uint32_t> threads) {
  Findings& findings = block.launch->findings;
  findings.report();
  // A trap is what the kernel asked for.
  if (fault.kind == FaultKind::kTrap && !findings.is_strict()) return;
  const std::uint32_t culprit = fault.thread.value_or(block.sites.latest().first_thread());
  if (threads.empty()) threads = {&culprit, 1};
  const std::uint32_t site = block.sites.of(threads[0]).site;
  const FindingKind kind = finding_kind(fault.kind);
  if (threads.size() == 1 && site != 0 && site == bounds.reported_site()) return;
  findings.add({kind}, [&] {
    constexpr std::size_t kMaxPlaces = 8;
    backend::Finding finding{.message = fault.cause};
    if (kind == FindingKind::kOutOfBounds && site != 0 && site == bounds.missed_block_site())
      finding = {.message = "access to the shared memory of a block that has exited", .fix = kStayFix};
    std::set<std::uint32_t> lines;
    for (const std::uint32_t thread : threads) {
      if (lines.size() == kMaxPlaces ||
          !lines.insert(Checker::get().sites.first_on_same_line(block.sites.of(thread).site)).second)
        continue;
      finding.places.push_back(block.here(thread, kind == FindingKind::kDeadlock ? Role::kWaits : Role::kFailed));
    }
    return finding;
  });
  findings.report();
}

}  // namespace twinwarp::sim::check
