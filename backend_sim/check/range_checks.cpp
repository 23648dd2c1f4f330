#include "backend_sim/check/range_checks.h"

#include <fmt/core.h>

namespace twinwarp::sim::check {
namespace {

constexpr std::size_t kMaxCopies = 16;  // Per page.

}  // namespace

RangeChecks::RangeChecks(const Task& task, const backend::CheckOptions& options)
    : task_(task), findings_(options, checker_.sites) {
  checker_.timeline.start(task);
  order_.start(task, task.first_block, 1);
}

void RangeChecks::access(Object& object, Address address, std::uint64_t bytes, bool is_store) {
  object.shadow.for_each_page(object.offset_of(address), bytes,
                              [&](Page& page, std::uint32_t start, std::uint32_t end) {
                                const Page::CopyAccess own{start, end, record(is_store)};
                                find_races(page, own, object, address);
                                keep(page, own);
                              });
}

void RangeChecks::check_piece(Address start, std::uint64_t bytes, bool is_store,
                              const std::function<std::string()>& what) {
  const auto piece = checker_.pieces.find(start, task_);
  if (piece == nullptr || piece->holds(start, bytes)) return;
  report(FindingKind::kOutOfBounds, record(is_store), checker_.objects.at_or_before(start), start,
         fmt::format("{} takes {} bytes from offset {} of {}", what(), bytes, start - piece->start, name_of(*piece)));
}

std::string RangeChecks::name_at(const Object& object, Address address) const {
  const auto piece = checker_.pieces.find(address, task_);
  return piece != nullptr ? name_of(*piece) : name_of(object);
}

void RangeChecks::report(FindingKind kind, const Record& own, const Object* object, Address address,
                         const std::string& message, const Record* earlier) {
  findings_.add(kind, 0, earlier != nullptr ? earlier->site : 0, [&] {
    backend::Finding finding{.message = message, .places = {place_of(own, &task_, backend::access_role(own.is_store))}};
    if (earlier != nullptr) {
      finding.places.push_back(place_of(*earlier, checker_.timeline.task_of(earlier->block).get(),
                                        backend::other_access_role(earlier->is_store)));
    }
    if (object != nullptr) add_history(finding.places, *object, address, task_);
    return finding;
  });
}

void RangeChecks::find_races(const Page& page, const Page::CopyAccess& own, const Object& object, Address address) {
  if (page.end_of_blocks <= task_.settled_below) return;
  const auto races = [&](const Record& earlier) {
    if (!(earlier.is_store || own.record.is_store) || order_.is_before(earlier, 0)) return false;
    report(FindingKind::kRace, own.record, &object, address,
           fmt::format("data race in {}: {} is not synchronised with {} in another stream", name_at(object, address),
                       name_of(own.record), name_of(earlier)),
           &earlier);
    return true;
  };
  for (const Page::CopyAccess& run : page.copies) {
    if (run.overlaps(own.start, own.end) && races(run.record)) return;
  }
  for (const Slot slot : {kLatestStore, kOtherStore, kLatestLoad, kOtherLoad}) {
    if (page.find(slot, 0) == nullptr) continue;
    for (std::uint32_t at = own.start - own.start % page.cell_bytes(); at < own.end; at += page.cell_bytes()) {
      if (races(*page.find(slot, at))) return;
    }
  }
}

void RangeChecks::keep(Page& page, const Page::CopyAccess& own) {
  page.end_of_blocks = std::max(page.end_of_blocks, task_.first_block + 1);
  if (!page.copies.empty() && page.copies.back().extend_by(own)) return;
  std::erase_if(page.copies, [&](const Page::CopyAccess& run) {
    const bool is_covered =
        own.start <= run.start && run.end <= own.end && (own.record.is_store || !run.record.is_store);
    return run.record.block < task_.settled_below || (is_covered && order_.is_before(run.record, 0));
  });
  if (page.copies.size() == kMaxCopies) page.copies.erase(page.copies.begin());
  page.copies.push_back(own);
}

}  // namespace twinwarp::sim::check
