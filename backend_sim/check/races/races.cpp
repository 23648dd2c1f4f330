#include "backend_sim/check/races/races.h"

#include <fmt/core.h>

#include "backend_sim/check/races/race_words.h"

namespace twinwarp::sim::check {
namespace {

// In a launch that orders some of its blocks, a byte keeps the like accesses of this many other blocks.
constexpr unsigned kMaxOtherBlocks = 8;

// Finds the bytes that at least two parties cover.
class DoubleCover {
 public:
  void add(std::uint64_t party, ByteMask bytes) {
    std::size_t own = std::min(count_, parties_.size() - 1);
    for (std::size_t i = 0; i < count_; ++i) {
      if (parties_[i].first == party) own = i;
      if (parties_[i].first != party) twice_ |= parties_[i].second & bytes;
    }
    const bool is_known = own < count_ && parties_[own].first == party;
    parties_[own] = {party, bytes | (is_known ? parties_[own].second : 0)};
    count_ = std::max(count_, own + 1);
  }
  ByteMask twice() const { return twice_; }

 private:
  std::array<std::pair<std::uint64_t, ByteMask>, 4> parties_;
  std::size_t count_ = 0;
  ByteMask twice_ = 0;
};

SyncScope scope_of(const Record& record) {
  if (record.strength == Strength::kBlock) return SyncScope::kBlock;
  return record.strength == Strength::kCluster ? SyncScope::kCluster : SyncScope::kDevice;
}

}  // namespace

void Races::start(Findings& findings, const Names& names, Orders orders) {
  findings_ = &findings;
  names_ = names;
  orders_ = orders;
  if (!repeats_.empty()) repeats_ = {};
}

bool Races::tolerate_each_other(const Record& earlier, const Touch& touch) const {
  const Record& access = touch.record;
  if (!earlier.is_store && !access.is_store) return true;
  const auto spares = [](const Record& wide, const Record& other) {
    return wide.strength == Strength::kWidened && other.is_narrow;
  };
  if (spares(earlier, access) || spares(access, earlier)) return true;
  if (touch.follows_own_wait && (earlier.is_in_proxy() || earlier.manner == Manner::kCopy)) return true;
  if (!earlier.is_strong() || !access.is_strong()) return false;
  const bool is_same_block = earlier.block == access.block;
  if (earlier.strength == Strength::kVolatileData && access.strength == Strength::kVolatileData &&
      touch.object == nullptr)
    return earlier.is_store == access.is_store || (is_same_block && earlier.warp() == access.warp());
  const SyncScope scope = std::min(scope_of(earlier), scope_of(access));
  return is_same_block || scope == SyncScope::kDevice ||
         (scope == SyncScope::kCluster && order_.is_in_cluster(earlier.block));
}

// Once unsynchronised threads have stored the same value, a read needs to be ordered after only one of them.
ByteMask Races::with_known_value(Line& line, const Touch& touch) {
  ByteMask repeated = 0, known = 0;
  const auto learn_from = [&](const Entry& entry) {
    const Record& store = entry.record;
    const bool is_own = store.is_repeat && store.block == touch.record.block && store.warp() == touch.record.warp();
    const ByteMask overlap = entry.bytes & touch.bytes;
    if (overlap != 0) known |= is_own ? overlap : overlap & ~order_.unordered(store, touch.record, overlap);
  };
  for (const Entry& entry : line) {
    if (!entry.record.is_store || is_dead(entry.record, touch)) continue;
    if (entry.record.is_repeat && order_.task().has(entry.record.block)) repeated |= entry.bytes;
    learn_from(entry);
  }
  // An acquire may have synchronised with a store that is no longer kept.
  if (repeated == 0 || order_.has_acquired()) return repeated;
  if (const auto own = repeats_.find(&line); own != repeats_.end()) std::ranges::for_each(own->second, learn_from);
  return repeated & known;
}

void Races::judge(Line& line, const Touch& touch, const Entry& entry, ByteMask overlap, ByteMask unordered) {
  const Record &earlier = entry.record, &access = touch.record;
  if (unordered != 0) {
    if (tolerate_each_other(earlier, touch)) return;
    const bool may_be_repeat = !access.is_store && may_be_repeated(earlier) && !findings_->is_strict();
    const ByteMask racing = may_be_repeat ? unordered & ~with_known_value(line, touch) : unordered;
    if (racing != 0) report(touch, earlier, racing, Cause::kUnordered);
    return;
  }
  if (!earlier.is_store) return;
  if (access.manner == Manner::kReadOnly) {
    if (!order_.is_before_start(earlier, overlap)) report(touch, earlier, overlap, Cause::kReadOnly);
    return;
  }
  // Compilers put no fence between cp.async and wgmma, and GPUs need none.
  const bool is_generic =
      earlier.manner == Manner::kPlain || (earlier.manner == Manner::kCopy && findings_->is_strict());
  if (!is_generic || !order_.task().has(earlier.block)) return;
  if (const ByteMask unfenced = order_.unfenced(earlier, access, overlap, touch.proxy))
    report(touch, earlier, unfenced, Cause::kNoProxyFence);
}

bool Races::judge_whole(const Page& page, const Touch& touch) {
  bool meets_stores = false;
  for (const Record& earlier : page.whole) {
    if (!earlier.is_store && !touch.record.is_store) continue;
    meets_stores |= earlier.is_store && !order_.is_before_start(earlier, touch.bytes);
    if (const ByteMask unordered = order_.unordered(earlier, touch.record, touch.bytes))
      report(touch, earlier, unordered, Cause::kUnordered);
  }
  return meets_stores;
}

void Races::check_only(Page& page, const Touch& touch) {
  if (page.lines().empty()) return;
  Line& line = page.line(line_in_page(touch.offset));
  for (const Entry& entry : line) {
    const ByteMask overlap = entry.bytes & touch.bytes;
    if (overlap == 0 || is_dead(entry.record, touch) || tolerate_each_other(entry.record, touch)) continue;
    if (const ByteMask unordered = order_.unordered(entry.record, touch.record, overlap))
      judge(line, touch, entry, overlap, unordered);
  }
}

void Races::check_page(Page& page, Touch touch) {
  const Record& access = touch.record;
  check_whole(page, touch);
  const bool may_race = page.end_of_blocks > order_.task().before_below;
  for (unsigned line = 0; line < page.lines().size() && (may_race || access.is_store);
       ++line, touch.offset += kLineBytes) {
    if (may_race) check_only(page, touch);
    if (access.is_store) page.end_crowd(line, touch.bytes);
  }
  std::erase_if(page.whole, [&](const Record& earlier) {
    return is_dead(earlier, touch) || earlier == access ||
           (subsumes(access, earlier) && order_.unordered(earlier, access, 1) == 0);
  });
  page.whole.push_back(access);
  page.end_of_blocks = std::max(page.end_of_blocks, std::uint64_t{access.block} + 1);
}

void Races::keep_repeat(Page& page, Touch touch) {
  check_whole(page, touch);
  touch.record.is_repeat = 1;
  Line& line = page.line(line_in_page(touch.offset));
  for (Entry& entry : line) {
    if (entry.record.is_repeat && !entry.record.is_pair()) entry.bytes &= ~touch.bytes;
  }
  line.drop_empty();
  page.end_crowd(line_in_page(touch.offset), touch.bytes);
  page.end_of_blocks = std::max(page.end_of_blocks, std::uint64_t{touch.record.block} + 1);

  std::vector<Entry>& own = repeats_[&line];
  ByteMask missing = touch.bytes;
  for (const Entry& entry : own) missing &= entry.record.warp() == touch.record.warp() ? ~entry.bytes : ~ByteMask{0};
  if (missing != 0) own.push_back({touch.record, missing});
  // A pair is the first store of its value, which later ones must not replace.
  if (touch.record.is_pair()) touch.record.lanes = 0;
  line.add({touch.record, touch.bytes});
}

void Races::note_observed(Page& page, const Touch& touch) {
  if (page.lines().empty()) return;
  Line& line = page.line(line_in_page(touch.offset));
  for (Entry& entry : line) {
    const Record& store = entry.record;
    if ((entry.bytes & touch.bytes) == 0 || !store.is_store || !store.is_strong() || store.is_in_proxy()) continue;
    if (tolerate_each_other(store, touch)) entry.bytes &= ~touch.bytes;
  }
  line.drop_empty();
}

// Reads that complete in order need only the latest.
ByteMask Races::replace_in_queue(Entry& entry, const Record& access, ByteMask overlap) {
  const Record& earlier = entry.record;
  constexpr unsigned kWarpgroupWarps = 4;
  const bool has_same_issuer = access.manner == Manner::kProduct
                                   ? earlier.warp() / kWarpgroupWarps == access.warp() / kWarpgroupWarps
                                   : earlier.thread == access.thread && earlier.lanes == access.lanes;
  if (earlier.block != access.block || earlier.manner != access.manner || !has_same_issuer || earlier.is_store ||
      access.is_store)
    return 0;
  if (earlier.time >= access.time) return overlap;
  entry.bytes &= ~overlap;
  return 0;
}

// Returns the bytes for which the line has enough concurrent accesses like this one: whatever races with it races with
// one of them too.
ByteMask Races::witnessed(Page& page, Line& line, const Touch& touch, bool meets_stores) {
  const Record& access = touch.record;
  DoubleCover blocks, warps, lanes;
  unsigned other_blocks = 0;
  Entry* middle = nullptr;
  for (Entry& entry : line) {
    const Record& earlier = entry.record;
    const ByteMask overlap = entry.bytes & touch.bytes;
    if (overlap == 0 || !is_alike(earlier, access) || earlier.manner == Manner::kProduct) continue;
    if (!orders_.some_blocks) blocks.add(earlier.block, overlap);
    if (earlier.block != access.block) {
      if (++other_blocks == kMaxOtherBlocks / 2) middle = &entry;
      continue;
    }
    // A lane's barrier does not order the copies that it has not waited for.
    if (earlier.is_in_proxy() || earlier.time > access.time) continue;
    if (!orders_.some_warps) warps.add(earlier.warp(), overlap);
    if (earlier.warp() != access.warp()) continue;
    lanes.add(2 * (&entry - line.begin()), overlap);
    if (earlier.is_pair()) lanes.add(2 * (&entry - line.begin()) + 1, overlap);
  }
  if (orders_.some_blocks && other_blocks > kMaxOtherBlocks) middle->bytes &= ~touch.bytes;
  if (blocks.twice() != 0 && !meets_stores && !access.is_store && !access.is_strong() && touch.object != nullptr)
    page.add_crowd(order_.task().first_block, line_in_page(touch.offset), blocks.twice());
  return blocks.twice() | warps.twice() | lanes.twice();
}

void Races::report(const Touch& touch, const Record& earlier, ByteMask bytes, Cause cause) {
  const Task& task = order_.task();
  const std::shared_ptr<const Task> held =
      task.has(earlier.block) ? nullptr : Checker::get().timeline.task_of(earlier.block);
  const Task* other = task.has(earlier.block) ? &task : held.get();
  // Nothing shows which of the host's accesses are atomic, or how its threads synchronise.
  const auto may_talk = [](const Task& host, const Task& partner) {
    return host.is_host_access && (partner.is_host_access || Checker::get().timeline.may_have_met(host, partner));
  };
  if (other != nullptr && (may_talk(task, *other) || may_talk(*other, task))) return;

  const unsigned byte = std::countr_zero(bytes);
  RacingPair pair{touch.record, earlier, task, other, byte};
  const Subject subject = names_.subject_at(touch.object, touch.offset + byte);
  const Occurrence occurrence{FindingKind::kRace, subject.id(),       touch.record.site,
                              earlier.site,       touch.record.block, pair.distance()};
  findings_->add(occurrence, [&] {
    const RaceWords words = cause == Cause::kUnordered  ? pair.as_unordered()
                            : cause == Cause::kReadOnly ? pair.as_read_only()
                                                        : pair.as_unfenced(touch.proxy);
    return subject.about({.message = fmt::format("data race at {}: {}", subject.where(), words.clause),
                          .places = pair.places(),
                          .fix = words.fix});
  });
}

}  // namespace twinwarp::sim::check
