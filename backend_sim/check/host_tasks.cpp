#include "backend_sim/check/host_tasks.h"

#include <fmt/core.h>

#include "backend_sim/check/races/range_checks.h"

namespace twinwarp::sim::check {
namespace {

using backend::MemoryUse;

class TaskChecks final : public observe::TaskObserver {
 public:
  TaskChecks(std::shared_ptr<const Task> task, const backend::CheckOptions& options)
      : task_(std::move(task)), options_(options) {}

  void on_use(const MemoryUse& use) override {
    RangeChecks checks(*task_, options_);
    SharedObject object = objects_.at_or_before(use.start);
    if (!is_in_bounds(checks, use, object) || use.kind == MemoryUse::Kind::kReserve) return;
    checks.check_piece(use.start, use.bytes, use.writes(),
                       [&] { return fmt::format("{}'s {}", task_->call, use.operand); });
    const auto check_run = [&](std::size_t offset, std::size_t bytes) {
      for (Address at = use.start + offset, end = at + bytes; at < end;) {
        if (!object || !object->holds(at, 1)) object = objects_.at_or_before(at);
        if (!object || !object->holds(at, 1) || object->freed) return;
        const std::uint64_t part = std::min(end, object->start + object->bytes) - at;
        check_part(checks, use, *object, at, part);
        at += part;
      }
    };
    use.for_each_run ? use.for_each_run(check_run) : check_run(0, use.bytes);
  }

  void on_fault(const Error& error) override {
    if (has_bad_operand_) return;
    const FindingKind kind = error.code() == Code::kIllegalAddress      ? FindingKind::kOutOfBounds
                             : error.code() == Code::kMisalignedAddress ? FindingKind::kMisaligned
                             : error.code() == Code::kLaunchTimeout     ? FindingKind::kTimeout
                                                                        : FindingKind::kFault;
    RangeChecks(*task_, options_).report(kind, false, {}, error.cause());
  }

 private:
  // An address in no object may be an unchecked device's. If not, the task faults.
  bool is_in_bounds(RangeChecks& checks, const MemoryUse& use, const SharedObject& first) {
    if (first == nullptr || !first->holds(use.start, 1)) return false;
    if (first->freed && first->visibility != memory::Visibility::kDevice) return false;
    // An operand may span adjacent mappings.
    SharedObject last = first;
    while (last->visibility == memory::Visibility::kMapping && last->start + last->bytes - use.start < use.bytes) {
      SharedObject next = objects_.starting_at(last->start + last->bytes);
      if (next == nullptr || next->freed) break;
      last = std::move(next);
    }
    if (!first->freed && use.bytes <= last->start + last->bytes - use.start) return true;
    has_bad_operand_ = true;
    const Subject subject{.object = first.get()};
    checks.report(first->freed ? FindingKind::kUseAfterFree : FindingKind::kOutOfBounds, use.writes(), subject,
                  fmt::format("{}'s {} takes {} bytes from offset {} of {}{}", task_->call, use.operand, use.bytes,
                              use.start - first->start, subject.name(), first->freed ? ", which were freed" : ""));
    return false;
  }

  void check_part(RangeChecks& checks, const MemoryUse& use, Object& object, Address start, std::uint64_t bytes) {
    const bool is_scratch = use.kind == MemoryUse::Kind::kScratch;
    checks.access(object, start, bytes, use.writes() || is_scratch);
    if (is_scratch) return;
    const bool needs_value =
        use.kind == MemoryUse::Kind::kForward ? checks.is_strict() : use.kind != MemoryUse::Kind::kWrite;
    if (needs_value && object.visibility == memory::Visibility::kDevice &&
        object.shadow.has_unset(object.offset_of(start), bytes)) {
      const Subject subject = checks.subject_at(object, start);
      checks.report(FindingKind::kUninitialized, false, subject,
                    fmt::format("{} reads uninitialised bytes of {}, in {}", task_->call, use.operand, subject.name()));
    }
    if (use.writes()) object.shadow.set_bytes(object.offset_of(start), bytes);
  }

  Objects& objects_ = Checker::get().objects;
  const std::shared_ptr<const Task> task_;
  const backend::CheckOptions& options_;
  std::atomic<bool> has_bad_operand_ = false;
};

}  // namespace

std::unique_ptr<observe::TaskObserver> make_task_checks(std::shared_ptr<const Task> task,
                                                        const backend::CheckOptions& options) {
  return std::make_unique<TaskChecks>(std::move(task), options);
}

}  // namespace twinwarp::sim::check
