// What is known of each word of some memory. Each kind of knowledge takes room only in the pages that have needed it.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "backend_sim/check/clock.h"

namespace twinwarp::sim::check {

struct Word {
  std::uint32_t unset_bits;
  std::uint32_t origin;  // 0 until they are read.
};

// An access.
struct Record {
  std::uint64_t block : 47;  // 0: there was none.
  std::uint64_t thread : 10;
  std::uint64_t is_store : 1;
  std::uint64_t is_strong : 1;
  std::uint64_t is_narrow : 1;
  std::uint64_t is_repeat : 1;     // A store of what another thread had stored, in no order with it.
  std::uint64_t is_in_flight : 1;  // An asynchronous copy that has not landed.
  std::uint64_t is_guess : 1;      // A plain load that counts as strong.
  std::uint64_t changes_nothing : 1;
  std::uint32_t time;  // In its block.
  std::uint32_t site;
};

// Of the accesses to a cell that are in no order with each other, the latest is kept, and one that is furthest from it.
enum Slot { kLatestStore, kOtherStore, kLatestLoad, kOtherLoad, kSlots };

class Page {
 public:
  static constexpr std::uint32_t kBytes = 4096;

  // A copy's access.
  struct Run {
    std::uint32_t start, end;
    Record record;
  };

  Page(std::uint32_t bytes, bool is_unset) : bytes_(bytes), is_unset_(is_unset) {}

  Word word(std::uint32_t offset) const { return words_ ? words_[offset / 4] : Word{is_unset_ ? ~0U : 0, 0}; }
  // Some bits of a word: those of `field`.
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

  // A cell is a word, or from the first access to a part of one, a byte.
  unsigned cell_bytes() const { return 1U << cell_shift_; }
  void split_cells();
  Record* find(Slot slot, std::uint32_t offset) const {
    return records_[slot] ? &records_[slot][offset >> cell_shift_] : nullptr;
  }
  Record& at(Slot slot, std::uint32_t offset) {
    if (!records_[slot]) add_records(slot);
    return records_[slot][offset >> cell_shift_];
  }
  // Of a kernel's or a copy's access to any of its bytes.
  const Record* find_record(const std::function<bool(const Record&)>& is_sought) const;
  void forget_below(std::uint64_t block);

  std::vector<Run> runs;
  std::uint64_t end_of_blocks = 0;  // Above the block of every record.

  static inline std::uint64_t bytes_ever_taken = 0;

 private:
  void add_words();
  void add_records(Slot slot);

  std::uint32_t bytes_;
  bool is_unset_;
  std::uint8_t cell_shift_ = 2;
  std::unique_ptr<Word[]> words_;
  std::array<std::unique_ptr<Record[]>, kSlots> records_;
};

// What the threads that released at a word knew: for the block of the latest, and for all.
struct Release {
  Clock narrow, wide;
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
  // With the page and the range of its bytes.
  void for_each_page(std::uint64_t offset, std::uint64_t bytes, const auto& visit) {
    for (const std::uint64_t end = offset + bytes; offset < end;) {
      const std::uint32_t start = offset % Page::kBytes,
                          length = std::min<std::uint64_t>(Page::kBytes - start, end - offset);
      visit(page(offset), start, start + length);
      offset += length;
    }
  }

  void set_bytes(std::uint64_t offset, std::uint64_t bytes);
  void copy_words(std::uint64_t offset, Shadow& from, std::uint64_t from_offset, std::uint64_t bytes);
  bool has_unset(std::uint64_t offset, std::uint64_t bytes);
  const Record* find_record(std::uint64_t least_block, const std::function<bool(const Record&)>& is_sought) const;
  // For the next block, which ignores the records.
  void unset_all();
  void forget_below(std::uint64_t block);

  std::unordered_map<std::uint64_t, Release> releases;  // By word.

 private:
  static constexpr std::uint64_t kPagesInGroup = 64;

  void add_group(std::uint64_t index);

  std::uint64_t bytes_ = 0;
  bool is_unset_ = false;
  std::vector<std::vector<Page>> groups_;
};

// The bits of a word that some of its bytes are.
inline std::uint32_t field_of(std::uint64_t offset, unsigned bytes) {
  return ~0U >> (32 - 8 * bytes) << 8 * (offset % 4);
}

}  // namespace twinwarp::sim::check
