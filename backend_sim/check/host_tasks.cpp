#include "backend_sim/check/host_tasks.h"

#include <fmt/core.h>

#include "backend_sim/check/range_checks.h"

namespace twinwarp::sim::check {
namespace {

using backend::MemoryUse;

class TaskChecks final : public observe::TaskObserver {
 public:
  TaskChecks(std::shared_ptr<const Task> task, const backend::CheckOptions& options)
      : task_(std::move(task)), options_(options) {}

  void on_use(const MemoryUse& use) override {
    const std::lock_guard lock(checker_);
    RangeChecks checks(*task_, options_);
    if (!is_in_bounds(checks, use) || use.kind == MemoryUse::Kind::kReserve) return;
    checks.check_piece(use.start, use.bytes, use.writes(),
                       [&] { return fmt::format("{}'s {}", task_->call, use.operand); });
    const auto check_run = [&](std::size_t offset, std::size_t bytes) {
      for (Address at = use.start + offset, end = at + bytes; at < end;) {
        Object& object = *checker_.objects.at_or_before(at, 0);
        const std::uint64_t part = std::min(end, object.start + object.bytes) - at;
        check_part(checks, use, object, at, part);
        at += part;
      }
    };
    use.for_each_run ? use.for_each_run(check_run) : check_run(0, use.bytes);
  }

  void on_fault(const Error& error) override {
    const std::lock_guard lock(checker_);
    if (has_bad_operand_) return;
    const FindingKind kind = error.code() == Code::kIllegalAddress      ? FindingKind::kOutOfBounds
                             : error.code() == Code::kMisalignedAddress ? FindingKind::kMisaligned
                             : error.code() == Code::kLaunchTimeout     ? FindingKind::kTimeout
                                                                        : FindingKind::kFault;
    RangeChecks checks(*task_, options_);
    checks.report(kind, checks.record(false), nullptr, 0, error.cause());
  }

 private:
  // An address in no object may be an unchecked device's. If not, the task faults.
  bool is_in_bounds(RangeChecks& checks, const MemoryUse& use) {
    const Object* const first = checker_.objects.at_or_before(use.start);
    if (first == nullptr || !first->holds(use.start, 1)) return false;
    if (first->freed && first->visibility != memory::Visibility::kDevice) return false;
    // An operand may span adjacent mappings.
    const Object* last = first;
    while (last->visibility == memory::Visibility::kMapping && last->start + last->bytes - use.start < use.bytes) {
      const Object* next = checker_.objects.at_or_before(last->start + last->bytes);
      if (next->start != last->start + last->bytes || next->freed) break;
      last = next;
    }
    if (!first->freed && use.bytes <= last->start + last->bytes - use.start) return true;
    has_bad_operand_ = true;
    checks.report(first->freed ? FindingKind::kUseAfterFree : FindingKind::kOutOfBounds, checks.record(use.writes()),
                  first, use.start,
                  fmt::format("{}'s {} takes {} bytes from offset {} of {}{}", task_->call, use.operand, use.bytes,
                              use.start - first->start, name_of(*first), first->freed ? ", which were freed" : ""));
    return false;
  }

  void check_part(RangeChecks& checks, const MemoryUse& use, Object& object, Address start, std::uint64_t bytes) {
    const bool is_scratch = use.kind == MemoryUse::Kind::kScratch;
    checks.access(object, start, bytes, use.writes() || is_scratch);
    if (is_scratch) return;
    const bool needs_value =
        use.kind == MemoryUse::Kind::kForward ? checks.is_strict() : use.kind != MemoryUse::Kind::kWrite;
    if (needs_value && object.shadow.has_unset(object.offset_of(start), bytes)) {
      checks.report(FindingKind::kUninitialized, checks.record(false), &object, start,
                    fmt::format("{} reads uninitialised bytes of {}, in {}", task_->call, use.operand,
                                checks.name_at(object, start)));
    }
    if (use.writes()) object.shadow.set_bytes(object.offset_of(start), bytes);
  }

  Checker& checker_ = Checker::get();
  const std::shared_ptr<const Task> task_;
  const backend::CheckOptions& options_;
  bool has_bad_operand_ = false;
};

}  // namespace

std::unique_ptr<observe::TaskObserver> make_task_checks(std::shared_ptr<const Task> task,
                                                        const backend::CheckOptions& options) {
  return std::make_unique<TaskChecks>(std::move(task), options);
}

}  // namespace twinwarp::sim::check
