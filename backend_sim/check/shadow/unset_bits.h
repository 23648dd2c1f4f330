// Which bits of one page are uninitialised. Until an uninitialised value is stored, that takes a bit for each line or
// byte.
#pragma once

#include <atomic>
#include <memory>

#include "backend_sim/check/order/record.h"

namespace twinwarp::sim::check {

constexpr unsigned kPageBytes = 4096, kPageLines = kPageBytes / kLineBytes;

// The uninitialised bits of up to four bytes, from the lowest.
struct Unset {
  std::uint32_t bits = 0;
  std::uint32_t origin = 0;  // 0 until the bits are first read.
};

class UnsetBits {
 public:
  // Needs no lock.
  bool has_any_in(unsigned line) const { return (lines() >> line & 1) != 0; }
  std::uint64_t lines() const { return lines_.load(std::memory_order_relaxed); }

  // The bytes that have any such bit.
  ByteMask bytes_in(unsigned line) const { return !has_any_in(line) ? 0 : bytes_ ? (*bytes_)[line] : ~ByteMask{0}; }
  // These two stay within a word.
  Unset read(unsigned offset, unsigned bytes) const;
  void write(unsigned offset, unsigned bytes, Unset value);

  void set(unsigned line, ByteMask bytes) {
    if (has_any_in(line)) assign(line, bytes_in(line) & ~bytes);
  }
  void unset(unsigned line, ByteMask bytes);
  void reset(bool is_unset);

 private:
  void assign(unsigned line, ByteMask bytes);

  std::atomic<std::uint64_t> lines_ = 0;
  std::unique_ptr<std::array<ByteMask, kPageLines>> bytes_;   // Null if the lines in `lines_` are wholly uninitialised.
  std::unique_ptr<std::array<Unset, kPageBytes / 4>> words_;  // Null if the bytes in `bytes_` are.
};

}  // namespace twinwarp::sim::check
