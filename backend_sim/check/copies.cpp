#include "backend_sim/check/copies.h"

#include <fmt/core.h>

#include "backend_sim/check/findings.h"
#include "backend_sim/check/order.h"

namespace twinwarp::sim::check {
namespace {

constexpr std::size_t kMaxRuns = 16;  // In a page.

class Copy {
 public:
  Copy(const Task& task, const backend::CheckOptions& options) : task_(task), findings_(options, checker_.sites) {
    checker_.timeline.start(task);
    order_.start(task, task.first_block, 1);
  }

  // Null unless the bytes are in a live object.
  Object* access(Address address, std::uint64_t bytes, bool is_store) {
    Object* object = checker_.objects.at_or_before(address);
    if (object == nullptr || !object->holds(address, bytes)) return nullptr;
    const Record own{.block = task_.first_block, .is_store = is_store};
    if (object->freed) {
      if (object->kind == Object::Kind::kDevice)
        report(backend::FindingKind::kUseAfterFree, own, *object, "in {}, which were freed");
      return nullptr;
    }
    object->shadow.for_each_page(object->offset_of(address), bytes,
                                 [&](Page& page, std::uint32_t start, std::uint32_t end) {
                                   find_races(page, {start, end, own}, *object);
                                   keep(page, {start, end, own});
                                 });
    if (!is_store && findings_.is_strict() && object->shadow.has_unset(object->offset_of(address), bytes)) {
      report(backend::FindingKind::kUninitialized, own, *object, "in {} takes some that were never set");
    }
    return object;
  }

 private:
  void report(backend::FindingKind kind, const Record& own, const Object& object, fmt::format_string<std::string> what,
              const Record* earlier = nullptr) {
    findings_.add(kind, 0, earlier != nullptr ? earlier->site : 0, [&] {
      backend::Finding finding{.message = name_of(own) + " " + fmt::format(what, name_of(object)),
                               .places = {place_of(own, &task_, backend::access_role(own.is_store))}};
      if (earlier != nullptr) {
        finding.message += fmt::format(" {} in another stream", name_of(*earlier));
        finding.places.push_back(place_of(*earlier, checker_.timeline.task_of(earlier->block).get(),
                                          backend::other_access_role(earlier->is_store)));
      }
      add_history(finding.places, object);
      return finding;
    });
  }

  void find_races(const Page& page, const Page::Run& own, const Object& object) {
    if (page.end_of_blocks <= task_.settled_below) return;
    const auto races = [&](const Record& earlier) {
      if (!(earlier.is_store || own.record.is_store) || order_.is_before(earlier, 0)) return false;
      report(backend::FindingKind::kRace, own.record, object, "in {} is in no order with", &earlier);
      return true;
    };
    for (const Page::Run& run : page.runs) {
      if (run.start < own.end && own.start < run.end && races(run.record)) return;
    }
    for (const Slot slot : {kLatestStore, kOtherStore, kLatestLoad, kOtherLoad}) {
      if (page.find(slot, 0) == nullptr) continue;
      for (std::uint32_t at = own.start - own.start % page.cell_bytes(); at < own.end; at += page.cell_bytes()) {
        if (races(*page.find(slot, at))) return;
      }
    }
  }

  void keep(Page& page, const Page::Run& own) {
    std::erase_if(page.runs, [&](const Page::Run& run) {
      const bool is_covered =
          own.start <= run.start && run.end <= own.end && (own.record.is_store || !run.record.is_store);
      return run.record.block < task_.settled_below || (is_covered && order_.is_before(run.record, 0));
    });
    if (page.runs.size() == kMaxRuns) page.runs.erase(page.runs.begin());
    page.runs.push_back(own);
    page.end_of_blocks = std::max(page.end_of_blocks, task_.first_block + 1);
  }

  Checker& checker_ = Checker::get();
  const Task& task_;
  Findings findings_;
  Order order_;
};

}  // namespace

void check_copy(const Task& task, const backend::CheckOptions& options, Address to, std::optional<Address> from,
                std::uint64_t bytes) {
  const std::lock_guard lock(Checker::get());
  Copy copy(task, options);
  Object* source = from ? copy.access(*from, bytes, false) : nullptr;
  Object* target = copy.access(to, bytes, true);
  if (target == nullptr || target->kind != Object::Kind::kDevice) return;
  if (!from || source == nullptr) return target->shadow.set_bytes(target->offset_of(to), bytes);
  target->shadow.copy_words(target->offset_of(to), source->shadow, source->offset_of(*from), bytes);
}

void check_free(const Task& task, const backend::CheckOptions& options, Address start) {
  Checker& checker = Checker::get();
  const std::lock_guard lock(checker);
  const Object* object = checker.objects.at_or_before(start);
  if (object == nullptr || object->start != start) return;
  Order order;
  order.start(task, task.first_block, 1);
  const auto is_apart = [&](const Record& record) { return !order.is_before(record, 0); };
  if (const Record* use = object->shadow.find_record(task.settled_below, is_apart)) {
    Findings(options, checker.sites).add(backend::FindingKind::kUseAfterFree, use->site, 0, [&] {
      return unordered_with_free(*use, *object, {.role = backend::Role::kFreed, .host = task.issued});
    });
  }
  checker.objects.free(start, task.issued);
}

}  // namespace twinwarp::sim::check
