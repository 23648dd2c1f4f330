#include "backend_sim/check/copies.h"

#include <fmt/core.h>

#include "backend_sim/check/races/range_checks.h"

namespace twinwarp::sim::check {
namespace {

// Returns null unless the bytes are in a live object.
SharedObject check_end(RangeChecks& checks, Address address, std::uint64_t bytes, bool is_store) {
  SharedObject object = Checker::get().objects.at_or_before(address);
  if (object == nullptr || !object->holds(address, bytes)) return nullptr;
  const auto report = [&](FindingKind kind, std::string_view what) {
    const Subject subject = checks.subject_at(*object, address);
    checks.report(kind, is_store, subject,
                  fmt::format("{} in {}{}", checks.name_of_access(is_store), subject.name(), what));
  };
  if (object->freed) {
    if (object->visibility == memory::Visibility::kDevice) report(FindingKind::kUseAfterFree, ", which were freed");
    return nullptr;
  }
  checks.check_piece(address, bytes, is_store, [&] { return checks.name_of_access(is_store); });
  checks.access(*object, address, bytes, is_store);
  if (!is_store && checks.is_strict() && object->visibility == memory::Visibility::kDevice &&
      object->shadow.has_unset(object->offset_of(address), bytes))
    report(FindingKind::kUninitialized, " includes uninitialised bytes");
  return object;
}

}  // namespace

void check_copy(const Task& task, const backend::CheckOptions& options, Address to, std::optional<Address> from,
                std::uint64_t bytes) {
  RangeChecks checks(task, options);
  const SharedObject source = from ? check_end(checks, *from, bytes, false) : nullptr;
  const SharedObject target = check_end(checks, to, bytes, true);
  if (target == nullptr) return;
  const auto is_tracked = [](const SharedObject& end) { return end && end->visibility == memory::Visibility::kDevice; };
  if (!from || !is_tracked(source) || !is_tracked(target))
    return target->shadow.set_bytes(target->offset_of(to), bytes);
  target->shadow.copy_unset(target->offset_of(to), source->shadow, source->offset_of(*from), bytes);
}

void check_free(const Task& task, const backend::CheckOptions& options, Address start) {
  Objects& objects = Checker::get().objects;
  const SharedObject object = objects.starting_at(start);
  if (object == nullptr || object->freed) return;
  RangeChecks(task, options).free(*object);
  objects.free(start, {task.issued});
}

}  // namespace twinwarp::sim::check
