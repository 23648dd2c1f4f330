#include "backend_sim/check/races/range_checks.h"

#include <fmt/core.h>

#include "backend_sim/check/races/lifetime.h"

namespace twinwarp::sim::check {

RangeChecks::RangeChecks(const Task& task, const backend::CheckOptions& options) : task_(task), findings_(options) {
  order_.start(task, Checker::get().timeline.start(task), task.first_block);
  races_.start(findings_, {&task}, {});
}

void RangeChecks::access(Object& object, Address address, std::uint64_t bytes, bool is_store) {
  if (!task_.is_host_access) check_allocated(order_, findings_, object, record(is_store));
  object.shadow.for_each_page(object.offset_of(address), bytes,
                              [&](Page& page, std::uint64_t start, std::uint64_t length) {
                                if (length == kPageBytes)
                                  return races_.check_page(page, {&object, start, ~ByteMask{0}, record(is_store)});
                                for_each_line(start, length, [&](std::uint64_t line, ByteMask part) {
                                  races_.check(page, {&object, line, part, record(is_store)});
                                });
                              });
}

void RangeChecks::free(Object& object) {
  check_allocated(order_, findings_, object, record(true), /*is_free=*/true);
  check_unused(order_, findings_, object, record(true));
}

void RangeChecks::check_piece(Address start, std::uint64_t bytes, bool is_store,
                              const std::function<std::string()>& what) {
  const Subject subject{.piece = Checker::get().pieces.find(start, task_)};
  const Piece* piece = subject.piece.get();
  if (piece == nullptr || (piece->holds(start, bytes) && !piece->freed)) return;
  report(piece->freed ? FindingKind::kUseAfterFree : FindingKind::kOutOfBounds, is_store, subject,
         fmt::format("{} takes {} bytes from offset {} of {}{}", what(), bytes, start - piece->start, subject.name(),
                     piece->freed ? ", which were freed" : ""));
}

Subject RangeChecks::subject_at(const Object& object, Address address) const {
  return Names{&task_}.subject_at(&object, object.offset_of(address));
}

void RangeChecks::report(FindingKind kind, bool is_store, const Subject& subject, const std::string& message) {
  findings_.add({kind, subject.id()}, [&] {
    return subject.about(
        {.message = message, .places = {place_of(record(is_store), &task_, backend::access_role(is_store))}});
  });
}

}  // namespace twinwarp::sim::check
