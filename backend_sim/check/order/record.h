// What is remembered of an access.
#pragma once

#include <array>
#include <bit>

#include "backend_sim/abi/check_calls.h"

namespace twinwarp::sim::check {

// Memory is checked by lines, with a bit for each byte.
constexpr unsigned kLineBytes = 64;
using ByteMask = std::uint64_t;

constexpr ByteMask mask_of(unsigned start, unsigned bytes) { return ~ByteMask{0} >> (kLineBytes - bytes) << start; }

enum class Manner : std::uint32_t {
  kPlain,
  kReadOnly,  // Through the non-coherent cache, or a texture.
  kCopy,      // cp.async
  kInit,      // An mbarrier.init that its own fence has released.
  // These belong to the asynchronous proxy. They are ordered by their own completion, and not by their thread's time.
  kTracked,    // It completes on an mbarrier.
  kGrouped,    // It completes in a bulk group.
  kProduct,    // An operand of wgmma. Its time counts its warp's wgmma operations.
  kTensorMap,  // The read of a map, which ends with its copy or with the thread's next bulk group.
};

// The accesses of some lanes of one warp to one line.
struct Record {
  static constexpr unsigned kPair = 32, kNoChannel = 63;

  bool is_in_proxy() const { return manner >= Manner::kTracked; }
  bool is_strong() const { return strength != Strength::kWeak; }
  unsigned warp() const { return thread / kWarpSize; }
  bool is_pair() const { return !is_in_proxy() && lanes >= kPair; }
  // The binary logarithm of the distance between the lanes' bytes.
  unsigned shift() const { return is_in_proxy() || lanes >= kPair ? 6 : 6 - lanes; }
  unsigned thread_at(unsigned byte) const { return warp() * kWarpSize + (thread + (byte >> shift())) % kWarpSize; }
  unsigned partner_at(unsigned byte) const { return is_pair() ? warp() * kWarpSize + lanes - kPair : thread_at(byte); }

  friend bool operator==(const Record& a, const Record& b) {
    using Words = std::array<std::uint64_t, 2>;
    return std::bit_cast<Words>(a) == std::bit_cast<Words>(b);
  }

  std::uint32_t thread : 10 = 0;  // That of the line's first byte, counting round the warp.
  // 0 for one thread. Up to 6: the line is divided among 2 to this power of lanes. From kPair on: a range of lanes made
  // the same access, and this names the last. In the asynchronous proxy: which of its block's mbarriers it completes
  // on.
  std::uint32_t lanes : 6 = 0;
  Manner manner : 3 = Manner::kPlain;
  Strength strength : 3 = Strength::kWeak;
  std::uint32_t is_store : 1 = 0;
  std::uint32_t is_in_flight : 1 = 0;  // A cp.async that has not been waited for.
  std::uint32_t is_repeat : 1 = 0;     // An unsynchronised store of the value that another thread stored.
  std::uint32_t is_narrow : 1 = 0;     // Each lane took less than a word.
  std::uint64_t block : 38 = 0;
  std::uint32_t time = 0;  // In its block.
  std::uint32_t site = 0;  // 0 unless a kernel made it.
};
static_assert(sizeof(Record) == 16);

// Calls `visit` with each set bit's index, from the lowest.
void for_each_bit(std::unsigned_integral auto bits, const auto& visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<unsigned>(std::countr_zero(bits)));
}

}  // namespace twinwarp::sim::check
