#include "backend_sim/host/debugger_views.h"

#include <atomic>
#include <map>
#include <mutex>

#include "backend_sim/host/mapping.h"

namespace twinwarp::sim::host::debugger_views {
namespace {

struct Views {
  std::mutex mutex;
  std::map<Address, Address> starts;  // By end.
};

std::atomic<Views*> views = nullptr;  // Never destroyed: a program may free memory at any point of its exit.

void protect_all(int protection) {
  const std::lock_guard lock(views.load()->mutex);
  for (const auto& [end, start] : views.load()->starts)
    mprotect(reinterpret_cast<void*>(start), end - start, protection);
}

}  // namespace

void enable() {
  static auto* const kViews = new Views;
  views = kViews;
}

bool are_enabled() { return views != nullptr; }

void add(const SharedFile& file, Address start, std::size_t bytes) {
  if (!are_enabled()) return;
  const std::lock_guard lock(views.load()->mutex);
  file.map_at(reinterpret_cast<void*>(start), bytes, PROT_NONE);
  views.load()->starts[start + bytes] = start;
}

void remove(Address start, std::size_t bytes) {
  if (!are_enabled()) return;
  const std::lock_guard lock(views.load()->mutex);
  auto& starts = views.load()->starts;
  const Address end = start + bytes;
  for (auto view = starts.upper_bound(start); view != starts.end() && view->second < end;
       view = starts.upper_bound(start)) {
    const auto [last, first] = *view;
    starts.erase(view);
    if (first < start) starts[start] = first;
    if (end < last) starts[last] = end;
    const Address from = std::max(first, start);
    unmap_in_place(reinterpret_cast<void*>(from), std::min(last, end) - from);
  }
}

Writable::Writable() { protect_all(PROT_READ | PROT_WRITE); }
Writable::~Writable() { protect_all(PROT_NONE); }

}  // namespace twinwarp::sim::host::debugger_views
