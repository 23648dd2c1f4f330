// Counters and texts in memory that several processes map. It is lock-free, so any process may be killed at any point.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/report/report.h"

namespace twinwarp::internal::findings {

class Ledger {
 public:
  enum class Kind : std::uint8_t { kFinding, kFallback, kRefusal, kProbe, kAdvice, kHostTask, kKernel };
  static constexpr std::size_t kKinds = 7;

  struct Totals {
    report::Report::Launches launches;
    std::uint64_t suppressed = 0;
    report::Report::Cache cache;
  };
  struct Amount {
    std::uint64_t count = 1, bytes = 0;
    std::uint64_t compile_nanoseconds = 0, run_nanoseconds = 0;
  };
  struct Entry {
    Kind kind;
    Amount amount;
    std::string_view text;  // Empty if the text did not fit, or its process died while writing it.
    std::uint64_t key = 0;  // 0 for the sum of those that found no slot.
  };

  static constexpr std::size_t kMinBytes = 256;

  // `memory` starts as zeros, and has at least kMinBytes.
  explicit Ledger(std::span<std::byte> memory);

  void add(const Totals& more);
  // Returns whether no process has added the identity before. Only then is `describe` called.
  bool add(Kind kind, std::string_view identity, Amount amount, const std::function<std::string()>& describe);

  // Adds another ledger's entry, with `describe` for its text.
  void add(const Entry& entry, const std::function<std::string()>& describe);

  // The file that its reader has as standard error: a device and an inode. Only the reader sets it.
  std::array<std::uint64_t, 2>& error_file() { return header_.error_file; }

  Totals totals() const;
  // In the order of first occurrence.
  std::vector<Entry> entries() const;

 private:
  struct Header {
    Totals totals;
    std::uint64_t used_slots, used_text;
    std::array<std::uint64_t, kKinds> without_slot;
    std::array<std::uint64_t, 2> error_file;
  };
  struct Slot {
    std::uint64_t key;  // The identity's hash, with the kind in its low byte. Zero while the slot is free.
    Amount amount;
    std::uint64_t text_start, text_bytes;
  };

  bool add_by_key(std::uint64_t key, Amount amount, const std::function<std::string()>& describe);
  void store_text(Slot& slot, std::string_view text);

  Header& header_;
  std::span<Slot> slots_;
  std::span<char> text_;
};

}  // namespace twinwarp::internal::findings
