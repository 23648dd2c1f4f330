#include "backend_sim/check/copies.h"

#include <fmt/core.h>

#include "backend_sim/check/range_checks.h"

namespace twinwarp::sim::check {
namespace {

// Returns null unless the bytes are in a live object.
Object* check_end(RangeChecks& checks, Address address, std::uint64_t bytes, bool is_store) {
  Object* object = Checker::get().objects.at_or_before(address);
  if (object == nullptr || !object->holds(address, bytes)) return nullptr;
  const Record own = checks.record(is_store);
  if (object->freed) {
    if (object->visibility == memory::Visibility::kDevice)
      checks.report(FindingKind::kUseAfterFree, own, object, address,
                    fmt::format("{} in {}, which were freed", name_of(own), name_of(*object)));
    return nullptr;
  }
  checks.check_piece(address, bytes, is_store, [&] { return name_of(own); });
  checks.access(*object, address, bytes, is_store);
  if (!is_store && checks.is_strict() && object->shadow.has_unset(object->offset_of(address), bytes)) {
    checks.report(FindingKind::kUninitialized, own, object, address,
                  fmt::format("{} in {} includes uninitialised bytes", name_of(own), checks.name_at(*object, address)));
  }
  return object;
}

}  // namespace

void check_copy(const Task& task, const backend::CheckOptions& options, Address to, std::optional<Address> from,
                std::uint64_t bytes) {
  const std::lock_guard lock(Checker::get());
  RangeChecks checks(task, options);
  Object* source = from ? check_end(checks, *from, bytes, false) : nullptr;
  Object* target = check_end(checks, to, bytes, true);
  if (target == nullptr || target->visibility != memory::Visibility::kDevice) return;
  if (!from || source == nullptr) return target->shadow.set_bytes(target->offset_of(to), bytes);
  target->shadow.copy_words(target->offset_of(to), source->shadow, source->offset_of(*from), bytes);
}

void check_free(const Task& task, const backend::CheckOptions& options, Address start) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker);
  const Object* object = checker.objects.at_or_before(start);
  if (object == nullptr || object->start != start) return;
  HappensBefore order;
  order.start(task, task.first_block, 1);
  const auto is_concurrent = [&](const Record& record) { return !order.is_before(record, 0); };
  if (const Record* use = object->shadow.find_record(task.settled_below, is_concurrent)) {
    Findings(options, checker.sites).add(FindingKind::kUseAfterFree, use->site, 0, [&] {
      return race_with_free(*use, *object, {.role = Role::kFreed, .host = task.issued});
    });
  }
  checker.objects.free(start, task.issued);
}

}  // namespace twinwarp::sim::check
