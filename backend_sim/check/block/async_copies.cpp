#include "backend_sim/check/block/async_copies.h"

#include "support/tensor_map.h"

namespace twinwarp::sim::check {
namespace {

Proxy proxy_for(const Region& region, const Record& record) {
  if (!record.is_in_proxy()) return kNoProxy;
  return region.object != nullptr ? kAsyncGlobal : kAsyncShared;
}

}  // namespace

void LineGatherer::add(const Region& region, std::uint64_t offset, std::uint32_t bytes, const Touch& like,
                       bool initialises) {
  for_each_line(offset, bytes, [&](std::uint64_t line, ByteMask part) {
    if (line != touch_.offset || region.shadow != region_.shadow || like.record != touch_.record) flush();
    if (touch_.bytes == 0) {
      region_ = region;
      touch_ = {region.object, line, 0, like.record, like.proxy, like.follows_own_wait};
      initialised_ = 0;
    }
    touch_.bytes |= part;
    initialised_ |= initialises ? part : 0;
  });
}

void LineGatherer::check() {
  Page& page = region_.shadow->page(touch_.offset);
  PageLock lock(region_.object != nullptr);
  lock.move_to(page);
  if (BlockState* owner = region_.owner) {
    owner->may_exit_too_soon |= touch_.record.is_in_proxy();
    if (owner->phase.is_on()) owner->phase.note(touch_.offset, touch_.record);
  }
  block_.races.check(page, touch_);
  page.unset.set(line_in_page(touch_.offset), initialised_);
  touch_.bytes = 0;
}

void AsyncCopies::start(ClusterChecks& cluster) {
  cluster_ = &cluster;
  anchored_site_ = 0;
  channels_.clear();
  issue_times_.clear();
  bulk_groups_.clear();
}

void AsyncCopies::end_instruction() {
  reads_.flush();
  writes_.flush();
  latest_ = {};
}

void AsyncCopies::note_anchors(std::uint32_t first_thread, std::uint32_t lanes, std::uint32_t site,
                               const StrandOperands& operands) {
  anchored_site_ = site;
  for_each_bit(lanes, [&](unsigned lane) {
    anchors_[(first_thread + lane) % kWarpSize] = {operands.at<std::uint64_t>(1, lane),
                                                   operands.at<std::uint64_t>(0, lane)};
  });
}

unsigned AsyncCopies::channel_of(observe::MbarrierId mbarrier) {
  const auto found = std::ranges::find(channels_, mbarrier);
  const std::size_t index = found - channels_.begin();
  if (found == channels_.end()) channels_.push_back(mbarrier);
  return index % Record::kNoChannel;
}

Record AsyncCopies::record_of(std::uint32_t thread, const observe::Completion& completion) {
  Record record = block_.record_of(thread);
  if (completion.mbarrier == nullptr) {
    const bool is_bulk = completion.group == CopyGroup::kBulk;
    record.manner = is_bulk ? Manner::kGrouped : Manner::kCopy;
    record.is_in_flight = !is_bulk;
    record.lanes = is_bulk ? Record::kNoChannel : 0;
    return record;
  }
  if (completion.transaction >= issue_times_.size()) {
    // The completion releases what the thread knew when it issued the copy.
    cluster_->mbarriers[completion.mbarrier].arrived.near |= block_.order.release(WarpLanes::of(thread));
    issue_times_.resize(completion.transaction + 1, block_.order.time());
  }
  record.manner = Manner::kTracked;
  record.lanes = channel_of(completion.mbarrier);
  record.time = issue_times_[completion.transaction];
  return record;
}

// A bulk store that every lane of a warp issues alike, as CUTLASS's do, is one store.
bool AsyncCopies::repeats_a_lane(std::uint32_t thread, const std::byte* to, const std::byte* from) {
  if (thread != latest_.thread) latest_ = {thread, to, from, to == latest_.to && from == latest_.from};
  return latest_.is_repeated;
}

AsyncCopies::End AsyncCopies::locate(std::uint32_t thread, const std::byte* start, std::uint32_t bytes, bool is_store,
                                     bool reports) {
  if (start == nullptr || bytes == 0) return {};
  const bool has_anchor = reports && anchored_site_ == block_.sites.of(thread).site;
  Request request{.thread = thread,
                  .anchor = has_anchor ? anchors_[thread % kWarpSize][is_store ? 1 : 0] : 0,
                  .bytes = bytes,
                  .is_store = is_store,
                  .is_copy = true,
                  .reports = reports};
  const Extent* extent = bounds_.find_pointer(start, request);
  return extent != nullptr && !extent->region.is_reserved
             ? End{extent->region, request.address + extent->region.to_offset}
             : End();
}

void AsyncCopies::copy_unset(std::uint32_t thread, const End& to, const End& from, std::uint32_t bytes) {
  writes_.flush();
  const unsigned step = (to.offset | from.offset | bytes) % 4 == 0 ? 4 : 1;
  for (std::uint32_t done = 0; done < bytes; done += step) {
    PageLock lock;
    Page &source = from.region.shadow->page(from.offset + done), &target = to.region.shadow->page(to.offset + done);
    lock.move_to(source);
    const Unset value = values_.read(from.region, source, from.offset + done, step, thread);
    lock.move_to(target);
    values_.write(to.region, target, to.offset + done, step, thread, value);
  }
}

// An access to the destination before the copy is complete is a race, so its shadow changes at once.
void AsyncCopies::issue(std::uint32_t thread, const observe::AsyncCopy& copy, const observe::Completion& completion) {
  is_issuing_ = true;
  Record record = record_of(thread, completion);
  if (record.manner == Manner::kGrouped) {
    bulk_groups_.try_emplace(thread);
    if (!copy.is_reduction && repeats_a_lane(thread, copy.to, copy.from)) return;
  }
  const End from = locate(thread, copy.from, copy.source_bytes, false, true);
  bool has_unset = false;
  if (from.region.shadow != nullptr) {
    reads_.add(from.region, from.offset, copy.source_bytes, {.record = record, .proxy = proxy_for(from.region, record)},
               false);
    for_each_line(from.offset, copy.source_bytes, [&](std::uint64_t line, ByteMask /*bytes*/) {
      has_unset |= from.region.shadow->page(line).unset.has_any_in(line_in_page(line));
    });
    has_unset &= from.region.object == nullptr || from.region.object->visibility == memory::Visibility::kDevice;
  }
  const End to = locate(thread, copy.to, copy.bytes, true, true);
  if (to.region.shadow == nullptr) {
    // It overruns its variable, and one finding is enough.
    const End landing = locate(thread, copy.to, copy.bytes, true, false);
    if (landing.region.shadow != nullptr) landing.region.shadow->set_bytes(landing.offset, copy.bytes);
    return;
  }
  record.is_store = 1;
  record.strength = copy.is_reduction ? Strength::kDevice : Strength::kWeak;
  // st.async has no source in memory, and is an ordinary write but for its completion.
  const Proxy proxy = copy.from == nullptr ? kNoProxy : proxy_for(to.region, record);
  writes_.add(to.region, to.offset, copy.bytes, {.record = record, .proxy = proxy}, !copy.is_reduction);
  if (has_unset && !copy.is_reduction) copy_unset(thread, to, from, copy.source_bytes);
}

void AsyncCopies::use_map(std::uint32_t thread, const std::byte* map, const observe::Completion& completion) {
  is_issuing_ = true;
  Record record = record_of(thread, completion);
  record.manner = Manner::kTensorMap;
  bulk_groups_.try_emplace(thread);
  const End at = locate(thread, map, sizeof(TensorMap), false, true);
  if (at.region.object != nullptr)
    reads_.add(at.region, at.offset, sizeof(TensorMap), {.record = record, .proxy = kTensorMaps}, false);
}

// A completed cp.async counts as the thread's own access.
void AsyncCopies::complete(std::uint32_t thread, const observe::AsyncCopy& copy) {
  flush();
  for (const bool is_store : {false, true}) {
    const std::uint32_t bytes = is_store ? copy.bytes : copy.source_bytes;
    const End at = locate(thread, is_store ? copy.to : copy.from, bytes, is_store, false);
    if (at.region.shadow == nullptr) continue;
    Page& page = at.region.shadow->page(at.offset);
    PageLock lock(at.region.object != nullptr);
    lock.move_to(page);
    bool is_last = true;
    for (Entry& entry : page.line(line_in_page(at.offset))) {
      Record& record = entry.record;
      if (!record.is_in_flight || record.block != block_.order.block()) continue;
      if (record.thread != thread || (entry.bytes & mask_of(at.offset % kLineBytes, bytes)) == 0) {
        is_last = false;
        continue;
      }
      record.is_in_flight = 0;
      record.time = block_.order.time();
    }
    if (at.region.owner != nullptr && at.region.owner->phase.is_on())
      at.region.owner->phase.note_landed(at.offset, is_last);
  }
}

void AsyncCopies::complete(const observe::Completion& completion) {
  flush();
  if (completion.transaction >= issue_times_.size()) return;
  const Record operation{.lanes = channel_of(completion.mbarrier),
                         .manner = Manner::kTracked,
                         .block = block_.order.block(),
                         .time = issue_times_[completion.transaction]};
  cluster_->mbarriers[completion.mbarrier].arrived.near.known |= block_.order.completion_of(operation);
}

void AsyncCopies::commit_bulk(WarpLanes lanes) {
  const std::uint32_t end = block_.order.tick();
  for_each_bit(lanes.mask, [&](unsigned lane) {
    if (const auto found = bulk_groups_.find(lanes.warp * kWarpSize + lane); found != bulk_groups_.end())
      found->second.commit(end);
  });
}

void AsyncCopies::wait_for_bulk(WarpLanes lanes, std::uint32_t in_flight, bool includes_writes) {
  SyncState completed;
  for_each_bit(lanes.mask, [&](unsigned lane) {
    const auto found = bulk_groups_.find(lanes.warp * kWarpSize + lane);
    const std::uint32_t end = found != bulk_groups_.end() ? found->second.end_with(in_flight) : 0;
    if (end == 0) return;
    Record operation{
        .thread = found->first, .manner = Manner::kGrouped, .block = block_.order.block(), .time = end - 1};
    completed.known |= block_.order.completion_of(operation);
    operation.is_store = 1;
    if (includes_writes) completed.known |= block_.order.completion_of(operation);
  });
  if (!completed.known.is_empty()) block_.order.acquire(lanes, completed);
}

}  // namespace twinwarp::sim::check
