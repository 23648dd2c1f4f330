#include "backend_sim/check/block/accesses.h"

#include "backend_sim/check/block/stored_values.h"
#include "backend_sim/check/block/word_locks.h"

namespace twinwarp::sim::check {
namespace {

SyncScope scope_of(AccessForm form) {
  if (form.strength == Strength::kBlock) return SyncScope::kBlock;
  return form.strength == Strength::kCluster ? SyncScope::kCluster : SyncScope::kDevice;
}

// The neighbours in its word are not its own, so their uninitialised bits do not count.
bool is_widened(AccessForm form) { return form.is_part_of_word || form.strength == Strength::kWidened; }

bool observes(AccessForm form) {
  return !form.is_store || (form.is_atomic && (!form.is_result_unused || form.acquires));
}

void note_in_phase(const Region& region, const Touch& touch) {
  if (region.owner != nullptr && region.owner->phase.is_on()) region.owner->phase.note(touch.offset, touch.record);
}

}  // namespace

void Accesses::for_each_group(const StrandAccess& access, bool reports, const auto& visit) {
  const AccessForm form = access.form;
  Footprint footprint;
  for (std::uint32_t rest = access.lanes; rest != 0; rest &= ~footprint.lanes) {
    const unsigned lane = std::countr_zero(rest);
    const Request request{access.first_thread + lane,
                          form.space,
                          access.operands.at<std::uint64_t>(AccessForm::kAddress, lane),
                          access.operands.at<std::uint64_t>(AccessForm::kAnchor, lane),
                          form.bytes,
                          form.is_store != 0,
                          /*is_copy=*/false,
                          reports,
                          /*may_overhang=*/form.bytes != form.piece_bytes || form.strength == Strength::kWidened};
    footprint.lanes = 1U << lane;
    if ((request.address & (form.bytes - 1)) != 0) continue;  // The access faults.
    const Extent* extent = bounds_.find(request);
    if (extent == nullptr) {
      if (reports && request.may_overhang) check_outside(access, request, lane);
      continue;
    }
    footprint.base = request.address;
    footprint.lanes = rest;
    footprint.bytes = form.bytes;
    if (!survey(footprint, access.operands, request.anchor) ||
        !extent->holds(footprint.base + footprint.lowest,
                       std::int64_t{footprint.highest} - footprint.lowest + form.bytes))
      footprint.lanes = lanes_within(access, *extent, footprint);
    footprint.base += extent->region.to_offset;
    visit(extent->region, footprint);
  }
}

std::uint32_t Accesses::lanes_within(const StrandAccess& access, const Extent& extent, Footprint& footprint) {
  constexpr std::int64_t kMaxDistance = 1 << 30;
  std::uint32_t lanes = 0;
  footprint.lowest = footprint.highest = 0;
  for_each_bit(footprint.lanes, [&](unsigned lane) {
    const auto address = access.operands.at<std::uint64_t>(AccessForm::kAddress, lane);
    const auto distance = static_cast<std::int64_t>(address - footprint.base);
    if (access.operands.at<std::uint64_t>(AccessForm::kAnchor, lane) != extent.anchor ||
        address % footprint.bytes != 0 || !extent.holds(address, footprint.bytes) || distance <= -kMaxDistance ||
        distance >= kMaxDistance)
      return;
    lanes |= 1U << lane;
    footprint.lowest = std::min(footprint.lowest, footprint.distances[lane]);
    footprint.highest = std::max(footprint.highest, footprint.distances[lane]);
  });
  return lanes;
}

// The compiler widens a load of three words to four, so the tail of a load counts only if it is used. A widened atomic
// needs only its first byte.
void Accesses::check_outside(const StrandAccess& access, Request request, unsigned lane) {
  const AccessForm form = access.form;
  const bool may_overhang =
      form.strength == Strength::kWidened || (!form.is_store && !form.is_ordered && !block_.is_strict());
  request.may_overhang = false;
  Request head = request;
  head.reports = false;
  head.bytes = form.strength == Strength::kWidened ? 1 : form.piece_bytes;
  const Extent* extent = may_overhang ? bounds_.find(head) : nullptr;

  if (extent == nullptr) return void(bounds_.find(request));
  if (form.strength == Strength::kWidened) return;

  const unsigned inside = (extent->start + extent->bytes - request.address) / form.piece_bytes;
  StrandAccess shortened = access;
  shortened.form.bytes = inside * form.piece_bytes;
  check_group(shortened, extent->region,
              {{}, request.address + extent->region.to_offset, 1U << lane, shortened.form.bytes, 0, 0});
  for (unsigned piece = inside; piece < form.pieces(); ++piece)
    set_result(piece, lane, {~0U >> (32 - 8 * form.piece_bytes), access.site | kFromOutOfBounds | kComputed});
}

void Accesses::open(const StrandAccess& access) {
  word_locks::unlock_all();
  if (access.form.space == Space::kShared) return;
  Launch& launch = *block_.launch;
  for_each_group(access, /*reports=*/true, [&](const Region& region, const Footprint& footprint) {
    if (region.object == nullptr) return;
    const memory::Visibility visibility = region.object->visibility;
    if (visibility == memory::Visibility::kHost) {
      // The access would make a fresh page look written.
      PageLock lock;
      for_each_bit(footprint.lanes, [&](unsigned lane) {
        Page& page = region.shadow->page(footprint.at(lane));
        if (lock.move_to(page)) values_.enter(region, page, footprint.at(lane));
      });
    }
    if (launch.task->may_signal_host &&
        (visibility == memory::Visibility::kHost || visibility == memory::Visibility::kMapping)) {
      Timeline& timeline = Checker::get().timeline;
      std::call_once(launch.meets_host, [&] { timeline.note_meeting_with_host(*launch.task); });
      // The host may take a store for a sign that the work before it is done.
      if (access.form.is_store) std::call_once(launch.signals_host, [&] { timeline.host_waits(*launch.task); });
    }
    if (launch.kernel.traits.observes_global_writes)
      for_each_bit(footprint.lanes,
                   [&](unsigned lane) { word_locks::want(region.object->address_at(footprint.at(lane))); });
  });
  word_locks::lock_wanted();
}

const LaneWords* Accesses::check(const StrandAccess& access) {
  if (std::exchange(has_results_, false)) std::memset(results_, 0, sizeof results_);
  const AccessForm form = access.form;
  const bool was_opened = form.is_ordered && form.space != Space::kShared;
  for_each_group(access, !was_opened && form.aspect != Aspect::kRaces,
                 [&](const Region& region, const Footprint& footprint) { check_group(access, region, footprint); });
  if (was_opened) word_locks::unlock_all();
  return results_;
}

Record Accesses::record_of(const StrandAccess& access) const {
  const AccessForm form = access.form;
  Strength strength = form.strength;
  if (strength == Strength::kSpeculative && block_.is_strict()) strength = Strength::kWeak;
  // After a poll, a volatile access may be ordered by it.
  if (strength == Strength::kVolatileData && (block_.warps_that_polled >> access.first_thread / kWarpSize & 1) != 0)
    strength = Strength::kDevice;
  return Record{.thread = access.first_thread,
                .manner = form.is_read_only ? Manner::kReadOnly : Manner::kPlain,
                .strength = strength,
                .is_store = form.is_store,
                .is_narrow = form.bytes < 4,
                .block = block_.order.block(),
                .time = block_.order.time(),
                .site = access.site};
}

void Accesses::check_group(const StrandAccess& access, const Region& region, const Footprint& footprint) {
  if (region.space == Space::kLocal) return check_local(access, region, footprint);
  const Record record = record_of(access);
  if (region.is_reserved) {
    if (access.form.is_ordered) access_in_order(access, region, footprint, record);
    return;
  }
  if (region.owner != nullptr && try_defer(access, region, footprint, record)) return;
  if (access.form.is_ordered) return access_in_order(access, region, footprint, record);
  access.form.is_store ? store(access, region, footprint, record) : load(access, region, footprint, record);
}

void Accesses::check_local(const StrandAccess& access, const Region& region, const Footprint& footprint) {
  const bool is_store = access.form.is_store,
             has_unset = is_store && StoredValues(access.form, access.operands).may_have_unset();
  const std::uint64_t stride = block_.context.local_bytes;
  Footprint own = footprint;
  own.base += access.first_thread * stride;
  for_each_bit(footprint.lanes, [&](unsigned lane) {
    own.distances[lane] += static_cast<std::int32_t>(lane * stride);
    const std::uint64_t offset = own.at(lane);
    Page& page = region.shadow->page(offset);
    // A thread's frame is aligned to less than the widest access.
    const ByteMask bytes = mask_of(0, footprint.bytes) << offset % kLineBytes;
    if (offset % kLineBytes + footprint.bytes > kLineBytes) return region.shadow->set_bytes(offset, footprint.bytes);
    if (has_unset) return write_unset(access, region, page, own, 1U << lane);
    if ((page.unset.bytes_in(line_in_page(offset)) & bytes) == 0) return;
    is_store ? page.unset.set(line_in_page(offset), bytes) : read_unset(access, region, page, own, 1U << lane);
  });
}

bool Accesses::try_defer(const StrandAccess& access, const Region& region, const Footprint& footprint,
                         const Record& record) {
  const AccessForm form = access.form;
  if (!block_.phase.is_on() || (form.is_ordered ? !form.is_atomic || observes(form) : form.is_store)) return false;
  const std::uint64_t first = footprint.base + footprint.lowest, last = footprint.base + footprint.highest;
  std::uint32_t lanes_with_unset = 0;
  const bool is_set = first / kPageBytes == last / kPageBytes &&
                      (region.shadow->page(first).unset.lines() &
                       mask_of(line_in_page(first), line_in_page(last) - line_in_page(first) + 1)) == 0;
  for_each_bit(is_set ? 0 : footprint.lanes, [&](unsigned lane) {
    const std::uint64_t offset = footprint.at(lane);
    const ByteMask unset = region.shadow->page(offset).unset.bytes_in(line_in_page(offset));
    lanes_with_unset |= std::uint32_t{(unset & mask_of(offset % kLineBytes, footprint.bytes)) != 0} << lane;
  });
  if (lanes_with_unset != 0 || (form.is_atomic && StoredValues(form, access.operands).may_have_unset())) return false;
  return block_.phase.try_defer(footprint, record);
}

void Accesses::load(const StrandAccess& access, const Region& region, const Footprint& footprint,
                    const Record& record) {
  const Aspect aspect = access.form.aspect;
  const std::uint64_t launch = block_.launch->task->first_block;
  PageLock lock(region.object != nullptr);
  for_each_part(footprint, /*may_share=*/true, [&](const LinePart& part) {
    Page& page = region.shadow->page(part.offset);
    const unsigned line = line_in_page(part.offset);
    if (page.is_crowded(launch, line, part.bytes) && !page.unset.has_any_in(line)) return;
    if (lock.move_to(page)) values_.enter(region, page, part.offset);
    if (aspect != Aspect::kValue || block_.is_strict()) {
      const Touch touch{region.object, part.offset, part.bytes, check::record_of(record, part)};
      note_in_phase(region, touch);
      block_.races.check(page, touch);
    }
    if ((page.unset.bytes_in(line) & part.bytes) != 0 && aspect != Aspect::kRaces && !is_widened(access.form))
      read_unset(access, region, page, footprint, part.lanes);
  });
}

// Unsynchronised stores of one value are no race. To tell those, each store's value is put into memory here, under the
// page's lock, ahead of the kernel's own store. But the spin detector must see what a watched block changes.
void Accesses::store(const StrandAccess& access, const Region& region, const Footprint& footprint, Record record) {
  const StoredValues values(access.form, access.operands);
  const bool has_unset = values.may_have_unset(), compares = region.host != nullptr && !block_.is_strict();
  const unsigned leader = std::countr_zero(footprint.lanes);
  const bool may_share = compares && leader + 1 < kWarpSize &&
                         footprint.distances[leader + 1] == footprint.distances[leader] &&
                         values.agree_where_shared(footprint);
  PageLock lock(region.object != nullptr);
  for_each_part(footprint, may_share, [&](const LinePart& part) {
    Page& page = region.shadow->page(part.offset);
    if (lock.move_to(page)) values_.enter(region, page, part.offset);
    Touch touch{region.object, part.offset, part.bytes, check::record_of(record, part)};
    touch.record.is_repeat = touch.record.is_pair();
    note_in_phase(region, touch);
    if (const ByteMask contested = compares ? block_.races.contested(page, touch) : 0) {
      Touch repeat = touch;
      repeat.bytes = contested & values.unchanged(region.host, footprint, part.lanes);
      if (repeat.bytes != 0) block_.races.keep_repeat(page, repeat);
      touch.bytes &= ~repeat.bytes;
    }
    if (touch.bytes != 0) block_.races.check(page, touch);
    if (compares && block_.context.is_watched == 0) values.write(region.host, footprint, part);
    has_unset ? write_unset(access, region, page, footprint, part.lanes)
              : page.unset.set(line_in_page(part.offset), part.bytes);
  });
}

void Accesses::synchronize(const StrandAccess& access, Page& page, std::uint64_t offset, std::uint32_t lanes,
                           bool is_read) {
  const AccessForm form = access.form;
  const WarpLanes in_warp = WarpLanes::of(access.first_thread, lanes);
  const bool releases = !is_read && (form.releases || block_.order.has_fenced());
  if (releases && !page.releases) page.releases = std::make_unique<std::unordered_map<std::uint32_t, Release>>();
  if (!page.releases) return;
  for (std::uint32_t word = offset % kPageBytes / 4; word * 4 < offset % kPageBytes + form.bytes; ++word) {
    if (is_read) {
      const auto found = page.releases->find(word);
      if (found != page.releases->end())
        block_.order.strong_read(in_warp, found->second, form.acquires, scope_of(form));
      continue;
    }
    if (!form.is_atomic && form.bytes >= 4) page.releases->erase(word);  // An atomic continues a release sequence.
    if (releases) block_.order.strong_write(in_warp, (*page.releases)[word], form.releases, scope_of(form));
  }
}

void Accesses::access_in_order(const StrandAccess& access, const Region& region, const Footprint& footprint,
                               const Record& record) {
  const AccessForm form = access.form;
  const StoredValues values(form, access.operands);
  const bool reads = observes(form), has_unset = form.is_store && values.may_have_unset();
  if (reads && record.strength != Strength::kVolatileData) block_.warps_that_polled |= 1U << record.warp();
  PageLock lock(region.object != nullptr);
  // Each lane's atomic observes the previous lane's.
  for_each_part(footprint, /*may_share=*/!(form.is_atomic && reads), [&](const LinePart& part) {
    Page& page = region.shadow->page(part.offset);
    if (lock.move_to(page)) values_.enter(region, page, part.offset);
    const auto synchronize_all = [&](bool is_read) {
      if (!page.releases && (is_read || !(form.releases || block_.order.has_fenced()))) return;
      for (std::uint32_t rest = part.lanes; rest != 0; rest &= ~part.lanes_with(std::countr_zero(rest)))
        synchronize(access, page, footprint.at(std::countr_zero(rest)), part.lanes_with(std::countr_zero(rest)),
                    is_read);
    };
    if (reads) synchronize_all(/*is_read=*/true);
    if (!region.is_reserved) {
      Touch touch{region.object, part.offset, part.bytes, check::record_of(record, part)};
      touch.record.time = block_.order.time();
      note_in_phase(region, touch);
      if (reads && record.strength != Strength::kVolatileData) block_.races.note_observed(page, touch);
      block_.races.check(page, touch);
    }
    if (form.is_store) synchronize_all(/*is_read=*/false);

    const unsigned line = line_in_page(part.offset);
    if (region.is_reserved || (!has_unset && (page.unset.bytes_in(line) & part.bytes) == 0)) return;
    if (!is_widened(form)) {
      form.is_store ? write_unset(access, region, page, footprint, part.lanes)
                    : read_unset(access, region, page, footprint, part.lanes);
    } else if (form.is_store) {
      for_each_bit(part.lanes,
                   [&](unsigned lane) { page.unset.set(line, mask_of(footprint.at(lane) % kLineBytes & -4, 4)); });
    }
  });
}

void Accesses::set_result(unsigned piece, unsigned lane, Unset value) {
  if (value.bits == 0) return;
  has_results_ = true;
  results_[2 * piece][lane] = value.bits;
  results_[2 * piece + 1][lane] = value.origin;
}

void Accesses::read_unset(const StrandAccess& access, const Region& region, const Page& page,
                          const Footprint& footprint, std::uint32_t lanes) {
  const unsigned bytes = access.form.piece_bytes;
  for_each_bit(lanes, [&](unsigned lane) {
    for (unsigned piece = 0; piece < access.form.pieces(); ++piece)
      set_result(piece, lane,
                 values_.read(region, page, footprint.at(lane) + piece * bytes, bytes, access.first_thread + lane));
  });
}

void Accesses::write_unset(const StrandAccess& access, const Region& region, Page& page, const Footprint& footprint,
                           std::uint32_t lanes) {
  const AccessForm form = access.form;
  const StoredValues stored(form, access.operands);
  for_each_bit(lanes, [&](unsigned lane) {
    for (unsigned piece = 0; piece < form.pieces(); ++piece) {
      const std::uint64_t offset = footprint.at(lane) + piece * form.piece_bytes;
      const std::uint32_t thread = access.first_thread + lane;
      const Unset value{stored.at(AccessForm::kUnsetBits, piece, lane), stored.at(AccessForm::kOrigin, piece, lane)};
      if (!form.is_atomic) {
        values_.write(region, page, offset, form.piece_bytes, thread, value);
        continue;
      }
      set_result(piece, lane,
                 values_.update(region, page, offset, form.piece_bytes, thread, form.update, value,
                                stored.at(AccessForm::kValue, piece, lane)));
    }
  });
}

void Accesses::check_native(std::uint32_t thread, const observe::NativeAccess& access) {
  Record record = block_.record_of(thread);
  record.manner = access.is_texture ? Manner::kReadOnly : Manner::kPlain;
  record.strength = access.kind == AccessKind::kAtomic ? Strength::kDevice : Strength::kWeak;
  record.is_store = access.kind != AccessKind::kLoad;
  Request request{.thread = thread, .anchor = 0, .bytes = access.bytes, .is_store = record.is_store != 0};
  const Extent* extent = bounds_.find_pointer(access.start, request);
  if (extent == nullptr) return;
  const Region& region = extent->region;
  PageLock lock(region.object != nullptr);
  for_each_line(request.address + region.to_offset, access.bytes, [&](std::uint64_t offset, ByteMask bytes) {
    Page& page = region.shadow->page(offset);
    if (!record.is_store && page.is_crowded(block_.launch->task->first_block, line_in_page(offset), bytes)) return;
    lock.move_to(page);
    const Touch touch{region.object, offset, bytes, record};
    note_in_phase(region, touch);
    block_.races.check(page, touch);
    if (record.is_store) page.unset.set(line_in_page(offset), bytes);
  });
}

}  // namespace twinwarp::sim::check
