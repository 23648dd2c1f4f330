#include "backend_sim/check/shadow.h"

#include <algorithm>
#include <span>
#include <utility>

namespace twinwarp::sim::check {

void Page::add_words() {
  words_ = std::make_unique_for_overwrite<Word[]>(bytes_ / 4);
  std::fill_n(words_.get(), bytes_ / 4, Word{is_unset_ ? ~0U : 0, 0});
  total_allocated_bytes += bytes_ / 4 * sizeof(Word);
}

void Page::add_records(Slot slot) {
  records_[slot] = std::make_unique<Record[]>(bytes_ >> cell_shift_);
  total_allocated_bytes += (bytes_ >> cell_shift_) * sizeof(Record);
}

void Page::split_cells() {
  cell_shift_ = 0;
  for (const Slot slot : {kLatestStore, kOtherStore, kLatestLoad, kOtherLoad}) {
    const std::unique_ptr<Record[]> whole = std::move(records_[slot]);
    for (std::uint32_t offset = 0; whole && offset < bytes_; ++offset) at(slot, offset) = whole[offset / 4];
  }
}

void Page::reset(bool is_unset) {
  is_unset_ = is_unset;
  words_.reset();
}

void Page::set_bytes(std::uint32_t start, std::uint32_t end) {
  if (start == 0 && end == bytes_) return reset(false);
  while (start < end && !is_all_set()) {
    const unsigned bytes = std::min(4 - start % 4, end - start);
    write(start, field_of(start, bytes), {});
    start += bytes;
  }
}

bool Page::CopyAccess::extend_by(const CopyAccess& next) {
  if (next.record.block != record.block || next.record.is_store != record.is_store || next.start < end) return false;
  if (pitch == 0 && next.start != end) {
    if (next.end - next.start != end - start) return false;
    width = end - start;
    pitch = next.start - start;
  }
  if (pitch != 0 && (next.start != end - width + pitch || next.end - next.start != width)) return false;
  end = next.end;
  return true;
}

const Record* Page::find_record(const std::function<bool(const Record&)>& matches) const {
  for (const CopyAccess& run : copies) {
    if (matches(run.record)) return &run.record;
  }
  for (const std::unique_ptr<Record[]>& slot : records_) {
    for (const Record& record : std::span(slot.get(), slot ? bytes_ >> cell_shift_ : 0)) {
      if (record.block != 0 && matches(record)) return &record;
    }
  }
  return nullptr;
}

void Page::forget_below(std::uint64_t block) {
  const auto is_set = [](Word word) { return word.unset_bits == 0; };
  if (words_ && std::ranges::all_of(std::span(words_.get(), bytes_ / 4), is_set)) reset(false);
  if (end_of_blocks > block) return;
  records_ = {};
  copies = {};
  cell_shift_ = 2;
}

void Shadow::add_group(std::uint64_t index) {
  if (index >= groups_.size()) groups_.resize(index + 1);
  const std::uint64_t start = index * kPagesInGroup * Page::kBytes;
  const std::uint64_t end = std::min(start + kPagesInGroup * Page::kBytes, (bytes_ + 3) / 4 * 4);
  groups_[index].reserve((end - start + Page::kBytes - 1) / Page::kBytes);
  for (std::uint64_t at = start; at < end; at += Page::kBytes) {
    groups_[index].emplace_back(std::min<std::uint64_t>(Page::kBytes, end - at), is_unset_);
  }
}

void Shadow::set_bytes(std::uint64_t offset, std::uint64_t bytes) {
  for_each_page(offset, bytes, [](Page& page, std::uint32_t start, std::uint32_t end) { page.set_bytes(start, end); });
}

void Shadow::unset_bytes(std::uint64_t offset, std::uint64_t bytes) {
  for_each_page(offset, bytes, [](Page& page, std::uint32_t start, std::uint32_t end) {
    if (start == 0 && end == page.bytes()) return page.reset(true);
    while (start < end && !page.is_all_unset()) {
      const unsigned part = std::min(4 - start % 4, end - start);
      page.write(start, field_of(start, part), {field_of(start, part), 0});
      start += part;
    }
  });
}

bool Shadow::has_unset(std::uint64_t offset, std::uint64_t bytes) {
  bool found = false;
  for_each_page(offset, bytes, [&](const Page& page, std::uint32_t start, std::uint32_t end) {
    for (; start < end && !page.is_all_set() && !found; ++start)
      found = (page.word(start).unset_bits & field_of(start, 1)) != 0;
  });
  return found;
}

void Shadow::copy_words(std::uint64_t offset, Shadow& from, std::uint64_t from_offset, std::uint64_t bytes) {
  from.for_each_page(from_offset, bytes, [&](const Page& source, std::uint32_t start, std::uint32_t end) {
    const std::uint64_t to = std::exchange(offset, offset + end - start);
    if (source.is_all_set()) return set_bytes(to, end - start);
    const bool is_whole_page = to % Page::kBytes == 0 && end - start == page(to).bytes();
    if (source.is_all_unset() && is_whole_page) return page(to).reset(true);
    const unsigned step = (to | start | end) % 4 == 0 ? 4 : 1;
    for (std::uint64_t at = to; start < end; start += step, at += step) {
      const Word word = source.word(start);
      const std::uint32_t bits = (word.unset_bits & field_of(start, step)) >> 8 * (start % 4) << 8 * (at % 4);
      page(at).write(at % Page::kBytes, field_of(at, step), {bits, word.origin});
    }
  });
}

const Record* Shadow::find_record(std::uint64_t min_block, const std::function<bool(const Record&)>& matches) const {
  for (const std::vector<Page>& group : groups_) {
    for (const Page& page : group) {
      if (const Record* found = page.end_of_blocks > min_block ? page.find_record(matches) : nullptr) return found;
    }
  }
  return nullptr;
}

void Shadow::unset_all() {
  for (std::vector<Page>& group : groups_) {
    for (Page& page : group) page.reset(true);
  }
  if (!releases.empty()) releases.clear();
}

void Shadow::forget_below(std::uint64_t block) {
  for (std::vector<Page>& group : groups_) {
    for (Page& page : group) page.forget_below(block);
  }
}

}  // namespace twinwarp::sim::check
