#include "backend_sim/check/copies.h"

#include <fmt/core.h>

#include "backend_sim/check/findings.h"
#include "backend_sim/check/happens_before.h"

namespace twinwarp::sim::check {
namespace {

constexpr std::size_t kMaxCopies = 16;  // Per page.

class Copy {
 public:
  Copy(const Task& task, const backend::CheckOptions& options) : task_(task), findings_(options, checker_.sites) {
    checker_.timeline.start(task);
    order_.start(task, task.first_block, 1);
  }

  // Returns null unless the bytes are in a live object.
  Object* access(Address address, std::uint64_t bytes, bool is_store) {
    Object* object = checker_.objects.at_or_before(address);
    if (object == nullptr || !object->holds(address, bytes)) return nullptr;
    const Record own{.block = task_.first_block, .is_store = is_store};
    if (object->freed) {
      if (object->visibility == memory::Visibility::kDevice)
        report(FindingKind::kUseAfterFree, own, *object,
               fmt::format("{} in {}, which were freed", name_of(own), name_of(*object)));
      return nullptr;
    }
    object->shadow.for_each_page(object->offset_of(address), bytes,
                                 [&](Page& page, std::uint32_t start, std::uint32_t end) {
                                   find_races(page, {start, end, own}, *object);
                                   keep(page, {start, end, own});
                                 });
    if (!is_store && findings_.is_strict() && object->shadow.has_unset(object->offset_of(address), bytes)) {
      report(FindingKind::kUninitialized, own, *object,
             fmt::format("{} in {} includes uninitialised bytes", name_of(own), name_of(*object)));
    }
    return object;
  }

 private:
  void report(FindingKind kind, const Record& own, const Object& object, const std::string& message,
              const Record* earlier = nullptr) {
    findings_.add(kind, 0, earlier != nullptr ? earlier->site : 0, [&] {
      backend::Finding finding{.message = message,
                               .places = {place_of(own, &task_, backend::access_role(own.is_store))}};
      if (earlier != nullptr) {
        finding.places.push_back(place_of(*earlier, checker_.timeline.task_of(earlier->block).get(),
                                          backend::other_access_role(earlier->is_store)));
      }
      add_history(finding.places, object);
      return finding;
    });
  }

  void find_races(const Page& page, const Page::CopyAccess& own, const Object& object) {
    if (page.end_of_blocks <= task_.settled_below) return;
    const auto races = [&](const Record& earlier) {
      if (!(earlier.is_store || own.record.is_store) || order_.is_before(earlier, 0)) return false;
      report(FindingKind::kRace, own.record, object,
             fmt::format("data race in {}: {} is not synchronised with {} in another stream", name_of(object),
                         name_of(own.record), name_of(earlier)),
             &earlier);
      return true;
    };
    for (const Page::CopyAccess& run : page.copies) {
      if (run.start < own.end && own.start < run.end && races(run.record)) return;
    }
    for (const Slot slot : {kLatestStore, kOtherStore, kLatestLoad, kOtherLoad}) {
      if (page.find(slot, 0) == nullptr) continue;
      for (std::uint32_t at = own.start - own.start % page.cell_bytes(); at < own.end; at += page.cell_bytes()) {
        if (races(*page.find(slot, at))) return;
      }
    }
  }

  void keep(Page& page, const Page::CopyAccess& own) {
    std::erase_if(page.copies, [&](const Page::CopyAccess& run) {
      const bool is_covered =
          own.start <= run.start && run.end <= own.end && (own.record.is_store || !run.record.is_store);
      return run.record.block < task_.settled_below || (is_covered && order_.is_before(run.record, 0));
    });
    if (page.copies.size() == kMaxCopies) page.copies.erase(page.copies.begin());
    page.copies.push_back(own);
    page.end_of_blocks = std::max(page.end_of_blocks, task_.first_block + 1);
  }

  Checker& checker_ = Checker::get();
  const Task& task_;
  Findings findings_;
  HappensBefore order_;
};

}  // namespace

void check_copy(const Task& task, const backend::CheckOptions& options, Address to, std::optional<Address> from,
                std::uint64_t bytes) {
  const std::lock_guard lock(Checker::get());
  Copy copy(task, options);
  Object* source = from ? copy.access(*from, bytes, false) : nullptr;
  Object* target = copy.access(to, bytes, true);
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
