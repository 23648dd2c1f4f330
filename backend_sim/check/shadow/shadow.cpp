#include "backend_sim/check/shadow/shadow.h"

#include <algorithm>

#include "support/round_up.h"

namespace twinwarp::sim::check {
namespace {

// The latest task of a page that work without threads has used.
constexpr std::uint64_t kNoLaunch = UINT64_MAX;

}  // namespace

void Page::add_lines() {
  lines_ = std::make_unique<Line[]>(line_count);
  total_allocated_bytes.fetch_add(line_count * sizeof(Line), std::memory_order_relaxed);
}

void Page::add_crowd(std::uint64_t launch, unsigned line, ByteMask bytes) {
  if (crowd_.load() == nullptr) crowd_ = new Crowd;
  Crowd& crowd = *crowd_.load();
  if (crowd.launch != launch) {
    crowd.launch = 0;
    for (std::atomic<ByteMask>& each : crowd.bytes) each.store(0, std::memory_order_relaxed);
    crowd.launch = launch;
  }
  crowd.bytes[line].store(crowd.bytes[line] | bytes, std::memory_order_release);
}

void Page::forget_accesses() {
  lines_.reset();
  whole = std::vector<Record>();
  releases.reset();
}

Shadow::Shadow(std::uint64_t bytes, bool is_unset)
    : bytes_(bytes), is_unset_(is_unset), groups_(round_up(bytes, kGroupBytes) / kGroupBytes) {}

Shadow::~Shadow() {
  for (const std::atomic<Page*>& group : groups_) delete[] group.load();
}

Page* Shadow::add_group(std::uint64_t index) {
  const std::uint64_t bytes = std::min(kGroupBytes, bytes_ - index * kGroupBytes);
  auto pages = std::make_unique<Page[]>(round_up(bytes, kPageBytes) / kPageBytes);
  for (std::uint64_t at = 0; at < bytes; at += kPageBytes) {
    pages[at / kPageBytes].line_count =
        round_up(std::min<std::uint64_t>(kPageBytes, bytes - at), kLineBytes) / kLineBytes;
    pages[at / kPageBytes].unset.reset(is_unset_);
  }
  Page* known = nullptr;
  return groups_[index].compare_exchange_strong(known, pages.get()) ? pages.release() : known;
}

void Shadow::set_bytes(std::uint64_t offset, std::uint64_t bytes) {
  for_each_page(offset, bytes, [](Page& page, std::uint64_t start, std::uint64_t length) {
    page.latest_task = kNoLaunch;
    if (length == kPageBytes) return page.unset.reset(false);
    if (page.unset.lines() == 0) return;
    for_each_line(start, length, [&](std::uint64_t line, ByteMask part) { page.unset.set(line_in_page(line), part); });
  });
}

void Shadow::unset_bytes(std::uint64_t offset, std::uint64_t bytes) {
  for_each_page(offset, bytes, [](Page& page, std::uint64_t start, std::uint64_t length) {
    if (length == kPageBytes) return page.unset.reset(true);
    for_each_line(start, length,
                  [&](std::uint64_t line, ByteMask part) { page.unset.unset(line_in_page(line), part); });
  });
}

bool Shadow::has_unset(std::uint64_t offset, std::uint64_t bytes) {
  bool found = false;
  for_each_page(offset, bytes, [&](const Page& page, std::uint64_t start, std::uint64_t length) {
    if (found || page.unset.lines() == 0) return;
    for_each_line(start, length, [&](std::uint64_t line, ByteMask part) {
      found |= (page.unset.bytes_in(line_in_page(line)) & part) != 0;
    });
  });
  return found;
}

// The two may be the same shadow, so each part is read and then written, under one lock at a time.
void Shadow::copy_unset(std::uint64_t offset, Shadow& from, std::uint64_t from_offset, std::uint64_t bytes) {
  const unsigned step = (offset | from_offset | bytes) % 4 == 0 ? 4 : 1;
  std::vector<Unset> values;
  for (std::uint64_t done = 0, length = 0; done < bytes; done += length) {
    length = std::min<std::uint64_t>(bytes - done, kPageBytes - (offset + done) % kPageBytes);
    if (!from.has_unset(from_offset + done, length)) {
      set_bytes(offset + done, length);
      continue;
    }
    values.clear();
    from.for_each_page(from_offset + done, length, [&](const Page& page, std::uint64_t start, std::uint64_t part) {
      for (std::uint64_t at = start; at < start + part; at += step)
        values.push_back(page.unset.read(at % kPageBytes, step));
    });
    for_each_page(offset + done, length, [&](Page& page, std::uint64_t start, std::uint64_t /*part*/) {
      for (std::size_t i = 0; i < values.size(); ++i)
        page.unset.write((start + i * step) % kPageBytes, step, values[i]);
    });
  }
}

void Shadow::forget_below(std::uint64_t block) {
  for_each_known_page([&](Page& page, std::uint64_t /*offset*/) {
    if (page.end_of_blocks <= block) page.forget_accesses();
  });
}

void Shadow::clear() {
  is_unset_ = false;
  for_each_known_page([](Page& page, std::uint64_t /*offset*/) {
    page.forget_accesses();
    page.unset.reset(false);
  });
}

}  // namespace twinwarp::sim::check
