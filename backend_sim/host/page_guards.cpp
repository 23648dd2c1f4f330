#include "backend_sim/host/page_guards.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <map>
#include <mutex>
#include <utility>

#include "backend_sim/host/trap.h"
#include "backend_sim/x86/signal_context.h"
#include "support/host_stack.h"
#include "support/round_up.h"

extern "C" [[gnu::weak, gnu::visibility("default")]] void (*twinwarp_before_host_io)(const void* start, size_t bytes,
                                                                                     int is_store);

namespace twinwarp::sim::host {
namespace {

constexpr std::uintptr_t kPage = 4096;
constexpr int kOpen = PROT_READ | PROT_WRITE;
constexpr int kMaxFrames = 32;
// Between two changes of the ranges, so that a host which works beside the device is hardly slowed.
constexpr unsigned kMaxFaults = 64;

// The handler takes the lock and allocates. That is safe, since neither the lock's holder nor malloc touches guarded
// memory.
struct Guards {
  // Each key starts a run of pages with that protection, up to the next key.
  using Protections = std::map<std::uintptr_t, int>;

  static int protection_at(const Protections& all, std::uintptr_t address) {
    const auto next = all.upper_bound(address);
    return next == all.begin() ? kOpen : std::prev(next)->second;
  }

  static void change(Protections& all, std::uintptr_t start, std::uintptr_t end, const auto& rule) {
    start -= start % kPage;
    end = round_up(end, kPage);
    for (const std::uintptr_t edge : {start, end}) all.try_emplace(edge, protection_at(all, edge));
    for (auto run = all.find(start); run->first != end; ++run) run->second = rule(run->second);
  }

  void protect(Protections wanted) {
    ++changes;
    Protections edges = wanted;
    edges.insert(protections.begin(), protections.end());
    for (auto run = edges.begin(); run != edges.end() && std::next(run) != edges.end(); ++run) {
      const int protection = protection_at(wanted, run->first);
      if (protection != protection_at(protections, run->first))
        mprotect(reinterpret_cast<void*>(run->first), std::next(run)->first - run->first, protection);
    }

    protections = std::move(wanted);
  }

  void allow(std::uintptr_t start, std::uintptr_t end, int protection) {
    Protections wanted = protections;
    change(wanted, start, end, [&](int old) { return old | protection; });
    protect(std::move(wanted));
  }

  void note(std::uintptr_t start, std::uint64_t bytes, bool is_store, const void* instruction) {
    const auto is_near = [&](const PageGuards::Range& range) {
      return start < round_up(range.end, kPage) && range.start / kPage * kPage < start + bytes;
    };
    if (std::ranges::none_of(ranges, is_near)) return;
    const auto is_hit = [&](const PageGuards::Range& range) {
      return start < range.end && range.start < start + bytes && (is_store || range.guards_reads);
    };
    if (std::ranges::any_of(ranges, is_hit)) {
      std::vector<void*> stack = return_addresses(kMaxFrames);
      const auto faulting = std::ranges::find(stack, instruction);
      if (faulting != stack.end()) {
        *faulting = static_cast<char*>(*faulting) + 1;  // As a return address.
        stack.erase(stack.begin(), faulting);
      }
      hits.push_back({start, bytes, is_store, std::move(stack), std::this_thread::get_id()});
      has_hits = true;
    }
    if (++faults > kMaxFaults) {
      protect({});
    } else {
      allow(start, start + bytes, is_store ? kOpen : PROT_READ);
    }
  }

  std::mutex mutex;
  std::vector<PageGuards::Range> ranges;
  Protections protections;
  std::vector<PageGuards::Hit> hits;
  unsigned faults = 0;
  std::uint64_t changes = 0;
  std::tuple<pthread_t, std::uintptr_t, std::uint64_t> latest_retry;  // With the number of changes before it.
  std::atomic<bool> has_hits = false;
  // What another thread has passed to system calls stays open, since one may not have returned.
  std::map<std::thread::id, PageGuards::Range> io_by_thread;
};

// Null until some memory is expected, and then never destroyed.
constinit std::atomic<Guards*> the_guards = nullptr;
// All pages that may be guarded lie between these.
constinit std::atomic<std::uintptr_t> lowest_ever = UINTPTR_MAX, highest_ever = 0;

void before_io(const void* start, std::size_t bytes, int is_store) {
  Guards& guards = *the_guards;
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  if (bytes == 0 || address >= highest_ever || address + bytes <= lowest_ever) return;
  const int program_errno = errno;
  const std::lock_guard lock(guards.mutex);
  PageGuards::Range& io =
      guards.io_by_thread.try_emplace(std::this_thread::get_id(), PageGuards::Range{address, address}).first->second;
  io = {std::min(io.start, address), std::max(io.end, address + bytes)};
  guards.note(address, bytes, is_store != 0, nullptr);
  errno = program_errno;
}

Guards& guards() {
  static Guards* const kInstance = [] {
    Trap::install_handler();
    the_guards = new Guards;
    pthread_atfork([] { the_guards.load()->mutex.lock(); }, [] { the_guards.load()->mutex.unlock(); },
                   [] {
                     the_guards.load()->protect({});
                     the_guards.load()->mutex.unlock();
                   });
    twinwarp_before_host_io = before_io;
    return the_guards.load();
  }();
  return *kInstance;
}

}  // namespace

bool PageGuards::are_safe() { return &twinwarp_before_host_io != nullptr; }

void PageGuards::expect(std::uintptr_t start, std::uint64_t bytes) {
  const std::lock_guard lock(guards().mutex);
  lowest_ever = std::min(lowest_ever.load(), start / kPage * kPage);
  highest_ever = std::max(highest_ever.load(), round_up(start + bytes, kPage));
}

void PageGuards::set(std::span<const Range> ranges) {
  Guards& all = guards();
  const std::lock_guard lock(all.mutex);
  all.ranges.assign(ranges.begin(), ranges.end());
  all.faults = 0;
  Guards::Protections wanted;
  for (const Range& range : ranges) {
    Guards::change(wanted, range.start, range.end,
                   [&](int old) { return old & (range.guards_reads ? PROT_NONE : PROT_READ); });
  }
  all.io_by_thread.erase(std::this_thread::get_id());
  for (const auto& [thread, io] : all.io_by_thread)
    Guards::change(wanted, io.start, io.end, [](int /*old*/) { return kOpen; });
  all.protect(std::move(wanted));
}

bool PageGuards::absorb_fault(void* pointer, void* context) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  if (address < lowest_ever || address >= highest_ever) return false;
  Guards& all = *the_guards;
  const int program_errno = errno;
  const std::lock_guard lock(all.mutex);
  const bool is_store = cpu::is_write_fault(context);
  if ((Guards::protection_at(all.protections, address) & (is_store ? PROT_WRITE : PROT_READ)) != 0) {
    // Another thread may have opened the page since. If not, the access faults again, and is none of ours.
    const std::tuple retry(pthread_self(), address, all.changes);
    return std::exchange(all.latest_retry, retry) != retry;
  }
  all.note(address, 1, is_store, cpu::program_counter(context));
  errno = program_errno;
  return true;
}

std::vector<PageGuards::Hit> PageGuards::take_hits() {
  Guards* all = the_guards;
  if (all == nullptr || !all->has_hits) return {};
  const std::lock_guard lock(all->mutex);
  all->has_hits = false;
  return std::exchange(all->hits, {});
}

}  // namespace twinwarp::sim::host
