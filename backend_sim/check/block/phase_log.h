// A block's accesses to its shared memory since its last __syncthreads(), in a launch with no other means of ordering
// warps. Most lines are only read, or only updated by atomics, between two barriers. Such accesses cannot race with
// each other, so they are just listed, and checked only if another kind of access reaches their lines before the
// barrier.
#pragma once

#include <vector>

#include "backend_sim/check/block/footprint.h"
#include "backend_sim/check/races/races.h"

namespace twinwarp::sim::check {

class PhaseLog {
 public:
  explicit PhaseLog(Races& races) : races_(races) {}

  // With a null shadow, nothing is deferred.
  void start(Shadow* shared);
  bool is_on() const { return shared_ != nullptr; }

  // For a weak load, or an atomic that orders nothing. Returns false if it must be checked now.
  bool try_defer(const Footprint& footprint, const Record& access) {
    const std::uint64_t first = (footprint.base + footprint.lowest) / kLineBytes,
                        last = (footprint.base + footprint.highest) / kLineBytes;
    const auto for_each_page = [&](const auto& visit) {
      for (std::uint64_t page = first / kPageLines; page <= last / kPageLines; ++page) {
        const std::uint64_t from = std::max(first, page * kPageLines), to = std::min(last, (page + 1) * kPageLines - 1);
        visit(pages_[page], mask_of(from % kPageLines, to - from + 1));
      }
    };
    std::uint64_t conflicts = 0;
    for_each_page([&](const Lines& lines, std::uint64_t taken) {
      conflicts |= (lines.written | lines.in_flight | (access.is_store ? lines.read : lines.updated)) & taken;
    });
    if (conflicts != 0) return false;
    if (count_ == log_.size()) make_room();
    for_each_page([&](Lines& lines, std::uint64_t taken) {
      (access.is_store ? lines.updated : lines.read) |= taken;
      lines.logged |= taken;
    });
    log_[count_++] = {footprint, access};
    return true;
  }

  // Call this before any other access is checked.
  void note(std::uint64_t offset, const Record& access) {
    Lines& lines = pages_[offset / kPageBytes];
    const std::uint64_t line = std::uint64_t{1} << line_in_page(offset);
    if ((lines.logged & line & (access.is_store ? line : lines.updated)) != 0) check_all();
    (access.is_in_flight ? lines.in_flight : access.is_store ? lines.written : lines.read) |= line;
  }
  void note_landed(std::uint64_t offset, bool is_last_in_line);
  void end_phase();

 private:
  // The lines of one page.
  struct Lines {
    std::uint64_t logged = 0, read = 0, updated = 0, written = 0, in_flight = 0;
  };
  struct Deferred {
    Footprint footprint;
    Record access;
  };

  [[gnu::noinline]] void make_room();
  [[gnu::noinline]] void check_all();

  Races& races_;
  Shadow* shared_ = nullptr;
  std::vector<Lines> pages_;
  std::vector<Deferred> log_;
  std::size_t count_ = 0;
};

}  // namespace twinwarp::sim::check
