// Shadow memory: the uninitialised bits and the latest accesses of an object, page by page. A page allocates each kind
// of data only when it first needs it.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "backend_sim/check/order/knowledge.h"
#include "backend_sim/check/shadow/line.h"
#include "backend_sim/check/shadow/spin_lock.h"
#include "backend_sim/check/shadow/unset_bits.h"

namespace twinwarp::sim::check {

// In global memory, its lock guards all of it unless a member says otherwise. No other lock is taken before it.
class Page {
 public:
  Page() = default;
  ~Page() { delete crowd_.load(); }
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;

  Line& line(unsigned index) {
    if (!lines_) add_lines();
    return lines_[index];
  }
  std::span<Line> lines() { return {lines_.get(), lines_ ? line_count : 0U}; }

  // Bytes are *crowded* once so many blocks of a launch have read them that a further read tells nothing new. The test
  // needs no lock.
  bool is_crowded(std::uint64_t launch, unsigned line, ByteMask bytes) const {
    const Crowd* crowd = crowd_.load(std::memory_order_acquire);
    return crowd != nullptr && crowd->launch == launch && (bytes & ~crowd->bytes[line]) == 0 && crowd->launch == launch;
  }
  void add_crowd(std::uint64_t launch, unsigned line, ByteMask bytes);
  void end_crowd(unsigned line, ByteMask bytes) {
    Crowd* crowd = crowd_.load(std::memory_order_relaxed);
    if (crowd != nullptr && (crowd->bytes[line] & bytes) != 0) crowd->bytes[line] &= ~bytes;
  }

  void forget_accesses();

  SpinLock lock;
  std::uint8_t line_count = 0;
  std::uint64_t end_of_blocks = 0;  // Greater than every record's block.
  UnsetBits unset;
  std::vector<Record> whole;  // The accesses of copies and host tasks to all of it.
  std::unique_ptr<std::unordered_map<std::uint32_t, Release>> releases;  // By word.
  std::uint64_t latest_task = 0;  // In memory that the host can write: the task that `unset` is for.

  static inline std::atomic<std::uint64_t> total_allocated_bytes = 0;

 private:
  struct Crowd {
    std::atomic<std::uint64_t> launch = 0;
    std::array<std::atomic<ByteMask>, kPageLines> bytes{};
  };

  [[gnu::noinline]] void add_lines();

  std::unique_ptr<Line[]> lines_;
  std::atomic<Crowd*> crowd_ = nullptr;
};

// Holds the lock of at most one page.
class PageLock {
 public:
  explicit PageLock(bool is_needed = true) : is_needed_(is_needed) {}
  ~PageLock() { release(); }
  PageLock(const PageLock&) = delete;
  PageLock& operator=(const PageLock&) = delete;

  // Returns whether it had another page, or none.
  bool move_to(Page& page) {
    if (page_ == &page) return false;
    release();
    page_ = &page;
    if (is_needed_) page.lock.lock();
    return true;
  }
  void release() {
    if (page_ != nullptr && is_needed_) page_->lock.unlock();
    page_ = nullptr;
  }

 private:
  Page* page_ = nullptr;
  bool is_needed_;
};

constexpr unsigned line_in_page(std::uint64_t offset) { return offset % kPageBytes / kLineBytes; }

// Calls `visit` with the offset of each line of a range, and the range's bytes in it.
void for_each_line(std::uint64_t offset, std::uint64_t bytes, const auto& visit) {
  for (const std::uint64_t end = offset + bytes; offset < end;) {
    const unsigned start = offset % kLineBytes, length = std::min<std::uint64_t>(kLineBytes - start, end - offset);
    visit(offset - start, mask_of(start, length));
    offset += length;
  }
}

class Shadow {
 public:
  Shadow(std::uint64_t bytes, bool is_unset);
  ~Shadow();
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;

  std::uint64_t bytes() const { return bytes_; }
  Page& page(std::uint64_t offset) {
    Page* group = groups_[offset / kGroupBytes].load(std::memory_order_acquire);
    return (group != nullptr ? group : add_group(offset / kGroupBytes))[offset % kGroupBytes / kPageBytes];
  }

  // Calls `visit` with each page of the range, locked, and with the part of the range in it.
  void for_each_page(std::uint64_t offset, std::uint64_t bytes, const auto& visit) {
    PageLock lock;
    for (const std::uint64_t end = offset + bytes; offset < end;) {
      const std::uint64_t length = std::min<std::uint64_t>(kPageBytes - offset % kPageBytes, end - offset);
      lock.move_to(page(offset));
      visit(page(offset), offset, length);
      offset += length;
    }
  }
  // Calls `visit` with each page that exists, locked, and its offset.
  void for_each_known_page(const auto& visit) {
    PageLock lock;
    for (std::uint64_t offset = 0; offset < bytes_;) {
      const bool exists = groups_[offset / kGroupBytes].load(std::memory_order_acquire) != nullptr;
      if (exists) {
        lock.move_to(page(offset));
        visit(page(offset), offset);
      }
      offset += exists ? kPageBytes : kGroupBytes;
    }
  }

  void set_bytes(std::uint64_t offset, std::uint64_t bytes);
  void unset_bytes(std::uint64_t offset, std::uint64_t bytes);
  void copy_unset(std::uint64_t offset, Shadow& from, std::uint64_t from_offset, std::uint64_t bytes);
  bool has_unset(std::uint64_t offset, std::uint64_t bytes);
  void forget_below(std::uint64_t block);
  // Frees what it can, and counts every byte as initialised from now on.
  void clear();

 private:
  static constexpr std::uint64_t kGroupBytes = 64 * kPageBytes;

  [[gnu::noinline]] Page* add_group(std::uint64_t index);

  std::uint64_t bytes_;
  std::atomic<bool> is_unset_;
  std::vector<std::atomic<Page*>> groups_;
};

}  // namespace twinwarp::sim::check
