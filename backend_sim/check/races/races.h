// Two accesses race if one writes, neither happens before the other, and they are not morally strong. Every load and
// store is checked here, so the usual path is inline.
#pragma once

#include <unordered_map>

#include "backend_sim/check/order/happens_before.h"
#include "backend_sim/check/report/names.h"

namespace twinwarp::sim::check {

// An access to some bytes of one line.
struct Touch {
  const Object* object;  // Null for shared memory.
  std::uint64_t offset;  // The line's, in the shadow.
  ByteMask bytes;
  Record record;
  Proxy proxy = kNoProxy;         // The fence that it needs after an ordinary write.
  bool follows_own_wait = false;  // A late warp's part of a wgmma that its warpgroup has waited for.
};

// The races of one block, or of one task with no threads. The caller holds the page's lock.
class Races {
 public:
  // Whether the task can order some of its blocks, or some warps of a block, and not the others. If not, two of them
  // stand for all that made the same access.
  struct Orders {
    bool some_blocks = false, some_warps = false;
  };

  explicit Races(HappensBefore& order) : order_(order) {}
  void start(Findings& findings, const Names& names, Orders orders);

  // Reports the races of the access, and keeps it for later ones.
  void check(Page& page, const Touch& touch) {
    const Record& access = touch.record;
    Line& line = page.line(line_in_page(touch.offset));
    bool meets_stores = !page.whole.empty() && check_whole(page, touch), has_emptied = false;
    unsigned witnesses = 0;
    ByteMask kept = touch.bytes;
    Entry* same = nullptr;
    for (Entry& entry : line) {
      const Record& earlier = entry.record;
      const ByteMask overlap = entry.bytes & touch.bytes;
      if (is_dead(earlier, touch)) {
        entry.bytes = 0;
      } else if (earlier == access && (overlap == 0 || !access.is_store)) {
        same = &entry;
      } else if (overlap != 0) {
        const ByteMask unordered = order_.unordered(earlier, access, overlap);
        if (earlier.is_store || access.is_store) {
          meets_stores |= earlier.is_store && earlier.block >= order_.task().before_below;
          if (unordered != 0 || needs_more_than_order(touch)) judge(line, touch, entry, overlap, unordered);
        }
        if (subsumes(access, earlier)) entry.bytes &= ~overlap | unordered;
        if (unordered != 0 && is_alike(earlier, access)) witnesses += earlier.is_pair() ? 2 : 1;
        if (unordered != 0 && access.is_in_proxy()) kept &= ~replace_in_queue(entry, access, overlap);
        if (earlier == access && entry.bytes != 0) same = &entry;
      }
      has_emptied |= entry.bytes == 0;
    }
    if (access.is_store) page.end_crowd(line_in_page(touch.offset), touch.bytes);
    if (witnesses >= 2) kept &= ~witnessed(page, line, touch, meets_stores);
    if (same != nullptr) same->bytes |= kept;
    if (has_emptied) line.drop_empty();
    if (same == nullptr && kept != 0) line.add({access, kept});
    page.end_of_blocks = std::max(page.end_of_blocks, std::uint64_t{access.block} + 1);
  }
  // The same without keeping it.
  void check_only(Page& page, const Touch& touch);
  // For a task's access to all of a page. `touch` is for its first line.
  void check_page(Page& page, Touch touch);

  // The bytes where a store would race with another unless both have the same value.
  ByteMask contested(Page& page, const Touch& touch) {
    ByteMask bytes = 0;
    for (const Entry& entry : page.line(line_in_page(touch.offset))) {
      const Record& earlier = entry.record;
      const ByteMask overlap = entry.bytes & touch.bytes;
      if (overlap == 0 || !earlier.is_store || is_dead(earlier, touch) || !may_be_repeated(earlier)) continue;
      bytes |= earlier.is_repeat && !earlier.is_pair() && order_.task().has(earlier.block)
                   ? overlap
                   : order_.unordered(earlier, touch.record, overlap);
    }
    return bytes;
  }
  // For such bytes, where the store leaves the value as it is.
  [[gnu::noinline]] void keep_repeat(Page& page, Touch touch);

  // A strong read that observes a strong write is ordered after it, as is everything that the reader later does or
  // releases. Dropping the write's entry saves each reader a clock.
  void note_observed(Page& page, const Touch& touch);

  bool is_dead(const Record& earlier, const Touch& touch) const {
    // Shared memory's shadow keeps the entries of earlier blocks.
    return touch.object != nullptr ? earlier.block < order_.dead_below() : !order_.is_in_cluster(earlier.block);
  }

 private:
  enum class Cause { kUnordered, kNoProxyFence, kReadOnly };

  static bool may_be_repeated(const Record& store) {
    return store.site != 0 && !store.is_in_flight && !store.is_in_proxy();
  }
  static bool needs_more_than_order(const Touch& touch) {
    return touch.proxy != kNoProxy || touch.record.manner == Manner::kReadOnly;
  }
  // Whether whatever races with the earlier access, and comes later, also races with the later one.
  static bool subsumes(const Record& access, const Record& earlier) {
    return (access.is_store || !earlier.is_store) && access.strength <= earlier.strength &&
           (access.block != earlier.block || access.time >= earlier.time || access.is_in_proxy() ||
            earlier.is_in_proxy());
  }
  bool is_alike(const Record& earlier, const Record& access) const {
    return earlier.is_store == access.is_store && earlier.strength == access.strength &&
           earlier.is_in_flight == access.is_in_flight && earlier.is_in_proxy() == access.is_in_proxy() &&
           order_.task().has(earlier.block);
  }

  // Returns whether any is a store that not every thread follows.
  bool check_whole(const Page& page, const Touch& touch) {
    const auto is_recent = [&](const Record& earlier) { return earlier.block >= order_.task().before_below; };
    return std::ranges::any_of(page.whole, is_recent) && judge_whole(page, touch);
  }
  [[gnu::noinline]] bool judge_whole(const Page& page, const Touch& touch);
  [[gnu::noinline]] void judge(Line& line, const Touch& touch, const Entry& entry, ByteMask overlap,
                               ByteMask unordered);
  bool tolerate_each_other(const Record& earlier, const Touch& touch) const;
  ByteMask with_known_value(Line& line, const Touch& touch);
  // Returns the bytes that the entry already stands for.
  [[gnu::noinline]] static ByteMask replace_in_queue(Entry& entry, const Record& access, ByteMask overlap);
  [[gnu::noinline]] ByteMask witnessed(Page& page, Line& line, const Touch& touch, bool meets_stores);
  void report(const Touch& touch, const Record& earlier, ByteMask bytes, Cause cause);

  HappensBefore& order_;
  Findings* findings_ = nullptr;
  Names names_;
  Orders orders_;
  // A line keeps the first and the latest store of a repeated value. The block keeps its own stores in between.
  std::unordered_map<const Line*, std::vector<Entry>> repeats_;
};

}  // namespace twinwarp::sim::check
