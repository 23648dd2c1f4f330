#include "backend_sim/device/kernel_uses.h"

#include <algorithm>
#include <utility>

namespace twinwarp::sim::device {

KernelUses::Record& KernelUses::record_of(const std::string& symbol) {
  const std::lock_guard lock(mutex_);
  auto& [name, record] = *records_.try_emplace(symbol).first;
  record.total.symbol = record.untaken.symbol = name;
  return record;
}

void KernelUses::add(Record& record, const backend::KernelUse& more) {
  for (backend::KernelUse* use : {&record.total, &record.untaken}) {
    use->launches += more.launches;
    use->compile_time += more.compile_time;
    use->run_time += more.run_time;
  }
  if (!std::exchange(record.has_changed, true)) changed_.push_back(&record);
}

std::uint64_t KernelUses::count_launch(Record& record, Schedule schedule) {
  const std::lock_guard lock(mutex_);
  add(record, {.launches = 1});
  ++(schedule == Schedule::kWarp ? counts_.warp : counts_.thread);
  return counts_.warp + counts_.thread;
}

void KernelUses::count_request(Record& record, bool is_hit, std::chrono::nanoseconds time) {
  const std::lock_guard lock(mutex_);
  add(record, {.compile_time = time});
  ++(is_hit ? counts_.cache_hits : counts_.cache_misses);
}

void KernelUses::add_compile_time(Record& record, std::chrono::nanoseconds time) {
  const std::lock_guard lock(mutex_);
  add(record, {.compile_time = time});
}

void KernelUses::add_run_time(Record& record, std::chrono::nanoseconds time) {
  const std::lock_guard lock(mutex_);
  add(record, {.run_time = time});
}

void KernelUses::note_fallback(backend::LaunchCounts::Fallback fallback) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(counts_.fallbacks, fallback) == 0) counts_.fallbacks.push_back(std::move(fallback));
}

backend::LaunchCounts KernelUses::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

void KernelUses::for_each_kernel(const backend::VisitKernel& visit) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [symbol, record] : records_) {
    if (record.total.launches != 0) visit(record.total);
  }
}

void KernelUses::take_kernel_changes(const backend::VisitKernel& visit) {
  const std::lock_guard lock(mutex_);
  for (Record* record : changed_) {
    visit(std::exchange(record->untaken, {.symbol = record->total.symbol}));
    record->has_changed = false;
  }
  changed_.clear();
}

}  // namespace twinwarp::sim::device
