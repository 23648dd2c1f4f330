// Shadow memory: each word's uninitialised bits and latest accesses. A page allocates each kind of data only when it
// first needs it.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "backend_sim/check/vector_clock.h"

namespace twinwarp::sim::check {

struct Word {
  std::uint32_t unset_bits;
  std::uint32_t origin;  // 0 until the bits are first read.
};

// An access.
struct Record {
  std::uint64_t block : 47;  // 0 for an empty record.
  std::uint64_t thread : 10;
  std::uint64_t is_store : 1;
  std::uint64_t is_strong : 1;
  std::uint64_t is_cta_scope : 1;
  std::uint64_t is_repeat : 1;       // An unsynchronised store of the value that another thread stored.
  std::uint64_t is_in_flight : 1;    // An asynchronous copy that has not completed.
  std::uint64_t is_speculative : 1;  // A speculative plain load, which counts as strong.
  std::uint64_t changes_nothing : 1;
  std::uint32_t time;  // In its block.
  std::uint32_t site;
};

// Of a cell's concurrent accesses, the latest is kept, and the one furthest from it.
enum Slot { kLatestStore, kOtherStore, kLatestLoad, kOtherLoad, kSlots };

class Page {
 public:
  static constexpr std::uint32_t kBytes = 4096;

  // The access of a copy or a host task. With a pitch, it takes only `width` bytes of each, as of a matrix's columns.
  struct CopyAccess {
    bool overlaps(std::uint32_t from, std::uint32_t to) const {
      if (from >= end || to <= start) return false;
      const std::uint32_t phase = pitch != 0 && from > start ? (from - start) % pitch : 0;
      return pitch == 0 || phase < width || from + (pitch - phase) < to;
    }
    // Returns false unless `next` is the same task's next column.
    bool extend_by(const CopyAccess& next);

    std::uint32_t start, end;
    Record record;
    std::uint16_t width = 0, pitch = 0;
  };

  Page(std::uint32_t bytes, bool is_unset) : bytes_(bytes), is_unset_(is_unset) {}

  Word word(std::uint32_t offset) const { return words_ ? words_[offset / 4] : Word{is_unset_ ? ~0U : 0, 0}; }
  // Writes the bits of `field` in one word.
  void write(std::uint32_t offset, std::uint32_t field, Word value) {
    if (!words_ && !is_unset_ && value.unset_bits == 0) return;
    if (!words_) add_words();
    Word& word = words_[offset / 4];
    word.unset_bits = (word.unset_bits & ~field) | value.unset_bits;
    if (value.unset_bits != 0) word.origin = value.origin;
  }
  void set_bytes(std::uint32_t start, std::uint32_t end);
  bool is_all_set() const { return !words_ && !is_unset_; }
  bool is_all_unset() const { return !words_ && is_unset_; }
  std::uint32_t bytes() const { return bytes_; }
  void reset(bool is_unset);

  // A cell is a word until the page's first sub-word access, and then a byte.
  unsigned cell_bytes() const { return 1U << cell_shift_; }
  [[gnu::noinline]] void split_cells();
  Record* find(Slot slot, std::uint32_t offset) const {
    return records_[slot] ? &records_[slot][offset >> cell_shift_] : nullptr;
  }
  Record& at(Slot slot, std::uint32_t offset) {
    if (!records_[slot]) add_records(slot);
    return records_[slot][offset >> cell_shift_];
  }
  // Searches the kernels' and the copies' accesses to the whole page.
  const Record* find_record(const std::function<bool(const Record&)>& matches) const;
  void forget_below(std::uint64_t block);

  std::vector<CopyAccess> copies;
  std::uint64_t end_of_blocks = 0;  // Greater than every record's block.

  static inline std::uint64_t total_allocated_bytes = 0;

 private:
  [[gnu::noinline]] void add_words();
  [[gnu::noinline]] void add_records(Slot slot);

  std::uint32_t bytes_;
  bool is_unset_;
  std::uint8_t cell_shift_ = 2;
  std::unique_ptr<Word[]> words_;
  std::array<std::unique_ptr<Record[]>, kSlots> records_;
};

// The clocks released at a word: at block scope, for the latest releasing block, and at device scope.
struct Release {
  VectorClock block_scope, device_scope;
  std::uint64_t block = 0;
};

class Shadow {
 public:
  Shadow() = default;
  Shadow(std::uint64_t bytes, bool is_unset) : bytes_(bytes), is_unset_(is_unset) {}

  std::uint64_t bytes() const { return bytes_; }
  Page& page(std::uint64_t offset) {
    const std::uint64_t index = offset / Page::kBytes;
    if (index / kPagesInGroup >= groups_.size() || groups_[index / kPagesInGroup].empty())
      add_group(index / kPagesInGroup);
    return groups_[index / kPagesInGroup][index % kPagesInGroup];
  }
  // Calls `visit` with each page, and the range of its bytes.
  void for_each_page(std::uint64_t offset, std::uint64_t bytes, const auto& visit) {
    for (const std::uint64_t end = offset + bytes; offset < end;) {
      const std::uint32_t start = offset % Page::kBytes,
                          length = std::min<std::uint64_t>(Page::kBytes - start, end - offset);
      visit(page(offset), start, start + length);
      offset += length;
    }
  }

  void set_bytes(std::uint64_t offset, std::uint64_t bytes);
  void unset_bytes(std::uint64_t offset, std::uint64_t bytes);
  void copy_words(std::uint64_t offset, Shadow& from, std::uint64_t from_offset, std::uint64_t bytes);
  bool has_unset(std::uint64_t offset, std::uint64_t bytes);
  const Record* find_record(std::uint64_t min_block, const std::function<bool(const Record&)>& matches) const;
  // Prepares for the next block, which ignores the old records.
  void unset_all();
  void forget_below(std::uint64_t block);

  std::unordered_map<std::uint64_t, Release> releases;  // By word.

 private:
  static constexpr std::uint64_t kPagesInGroup = 64;

  [[gnu::noinline]] void add_group(std::uint64_t index);

  std::uint64_t bytes_ = 0;
  bool is_unset_ = false;
  std::vector<std::vector<Page>> groups_;
};

// The bit mask of some bytes within their word.
inline std::uint32_t field_of(std::uint64_t offset, unsigned bytes) {
  return ~0U >> (32 - 8 * bytes) << 8 * (offset % 4);
}

}  // namespace twinwarp::sim::check
