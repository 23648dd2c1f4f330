// Writes to private device memory are tracked by page faults, and touches of pinned and managed memory by the page
// tables. Other memory may be written through another mapping or by another process, so its blocks are hashed.
#include "backend_sim/plugin/snapshots.h"

#include <cstring>
#include <set>
#include <utility>

#include "backend_sim/device/state.h"
#include "backend_sim/host/trap.h"
#include "backend_sim/host/write_tracker.h"
#include "backend_sim/memory/touch_tracker.h"

namespace twinwarp::sim::plugin {
namespace {

using backend::Range;

class Snapshots final : public backend::Snapshots {
 public:
  explicit Snapshots(device::DeviceState& device) : device_(device), tracker_(device.memory().backing()) {
    host::Trap::install_handler();
  }

  void watch(const backend::Region& region) override {
    forget(region.start);
    if (region.bytes == 0) return;
    std::byte* host = locate(region.start, region.bytes);
    if (device_.memory().is_private(region.start)) {
      tracker_.track({host, region.bytes});
    } else if (const auto views = device_.memory().views_of(region.start)) {
      touches_.track(host, *views);
    } else {
      hashed_[region.start] = {region.bytes};
      return;
    }
    tracked_[host] = {region.start, region.bytes};
    hosts_[region.start] = host;
    fresh_.insert(host);
  }

  void forget(Address start) override {
    hashed_.erase(start);
    if (const auto host = hosts_.extract(start)) {
      tracked_.erase(host.mapped());
      fresh_.erase(host.mapped());
      touches_.forget(host.mapped());
    }
  }

  std::vector<Range> take_changes() override {
    std::vector<Range> changes;
    const host::WriteTracker::Changes changes_seen = tracker_.take();
    for (const host::ByteSpan run : changes_seen.dropped) watch_again(run);
    for (const host::ByteSpan run : changes_seen.written) {
      // The tracker may have merged blocks to save mappings.
      for (const host::ByteSpan part : host::parts_with_data(run, host::Backing::kPrivate)) add_changes(part, changes);
    }
    const memory::TouchTracker::Changes touches = touches_.take();
    for (const host::ByteSpan run : touches.lost) hash_from_now_on(run);
    for (const host::ByteSpan run : touches.touched) add_changes(run, changes);
    for (std::byte* host : fresh_) {
      const Range& region = tracked_.at(host);
      for (const host::ByteSpan part :
           host::parts_with_data({host, region.bytes}, device_.memory().backing_of(region.start, host)))
        changes.push_back({region.start + (part.data() - host), part.size()});
    }
    fresh_.clear();
    for (auto& [start, region] : hashed_) rehash(start, region, changes);
    return changes;
  }

  void read(Address from, std::span<std::byte> to) override {
    device_.synchronize();
    if (!to.empty()) touches_.read_unnoticed({locate(from, to.size()), to.size()}, to.data());
  }

  void write(Address to, Bytes from) override {
    device_.synchronize();
    if (from.empty()) return;
    std::byte* host = locate(to, from.size());
    device_.memory().huge_pages().expect_dense({host, from.size()});
    host::WriteTracker::expect_write({host, from.size()});
    std::memcpy(host, from.data(), from.size());
  }

  std::unique_ptr<backend::Allocation> place(const Range& range) override {
    device_.memory().place(range);
    return device_.own(range.start, MemoryKind::kDevice);
  }

 private:
  struct Hashed {
    std::size_t bytes;
    std::vector<std::size_t> hashes;  // By block. Empty before the first scan.
  };

  std::byte* locate(Address address, std::size_t bytes) const {
    std::byte* host = device_.memory().locate_on_device(address, bytes);
    if (host == nullptr) memory::throw_not_in_one_allocation(address, bytes);
    return host;
  }

  // Returns null for freed memory.
  const std::byte* locate_if_there(Address address, std::size_t bytes) const {
    try {
      return device_.memory().locate_on_device(address, bytes);
    } catch (const Error&) {
      return nullptr;
    }
  }

  template <class Visit>
  void for_each_tracked(host::ByteSpan run, const Visit& visit) const {
    auto next = tracked_.upper_bound(run.data());
    if (next != tracked_.begin() && std::prev(next)->first + std::prev(next)->second.bytes > run.data()) --next;
    for (; next != tracked_.end() && next->first < run.data() + run.size(); ++next) visit(next->first, next->second);
  }

  void add_changes(host::ByteSpan run, std::vector<Range>& changes) const {
    for_each_tracked(run, [&](std::byte* host, const Range& region) {
      if (fresh_.contains(host)) return;
      const std::byte* from = std::max(host, run.data());
      const std::byte* end = std::min(host + region.bytes, run.data() + run.size());
      changes.push_back({region.start + (from - host), static_cast<std::size_t>(end - from)});
    });
  }

  void hash_from_now_on(host::ByteSpan run) {
    std::vector<Range> regions;
    for_each_tracked(run, [&](std::byte*, const Range& region) { regions.push_back(region); });
    for (const Range& region : regions) {
      forget(region.start);
      hashed_[region.start] = {region.bytes};
    }
  }

  // The pages were exported or freed.
  void watch_again(host::ByteSpan run) {
    std::vector<Range> regions;
    for_each_tracked(run, [&](std::byte* host, const Range& region) {
      if (!fresh_.contains(host) || !device_.memory().is_private(region.start)) regions.push_back(region);
    });
    for (const Range& region : regions) {
      forget(region.start);
      if (locate_if_there(region.start, region.bytes)) watch({region.start, region.bytes});
    }
  }

  void rehash(Address start, Hashed& region, std::vector<Range>& changes) const {
    constexpr std::size_t kBlock = host::WriteTracker::kBlock;
    const auto* host = reinterpret_cast<const char*>(locate_if_there(start, region.bytes));
    if (host == nullptr) return;
    const bool is_fresh = region.hashes.empty();
    region.hashes.resize(round_up(region.bytes, kBlock) / kBlock);
    bool is_in_change = false;
    for (std::size_t at = 0; at < region.bytes; at += kBlock) {
      const std::string_view block(host + at, std::min(kBlock, region.bytes - at));
      const std::size_t hash = std::hash<std::string_view>()(block);
      const bool has_changed = std::exchange(region.hashes[at / kBlock], hash) != hash || is_fresh;
      if (has_changed && !is_in_change) changes.push_back({start + at, 0});
      if (has_changed) changes.back().bytes += block.size();
      is_in_change = has_changed;
    }
  }

  device::DeviceState& device_;
  host::WriteTracker tracker_;
  memory::TouchTracker touches_{device_.memory()};
  std::map<std::byte*, Range> tracked_;  // By host pointer.
  std::map<Address, std::byte*> hosts_;
  std::set<std::byte*> fresh_;  // Tracked, and not yet reported.
  std::map<Address, Hashed> hashed_;
};

}  // namespace

std::unique_ptr<backend::Snapshots> make_snapshots(device::DeviceState& device) {
  return std::make_unique<Snapshots>(device);
}

}  // namespace twinwarp::sim::plugin
