// Shape analysis: how a value varies between lanes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "twinwarp/types.h"

namespace llvm {
class Instruction;
}

namespace twinwarp::sim::schedule::warp {

using LaneOffsets = std::vector<std::int64_t>;

// Describes a 32-bit value that was extended to 64 bits, and whose lanes may straddle an overflow. The headroom before
// the overflow is computed at run time, and each lane whose distance exceeds it is off by `step`. That is rare, so
// tracking it separately lets an ordinary 32-bit index address memory through one pointer.
struct Wrap {
  LaneOffsets distances;
  std::int64_t step;

  friend bool operator==(const Wrap&, const Wrap&) = default;
};

// An affine value is emitted as its base: lane 0's value, even if that lane is inactive.
struct Shape {
  enum class Kind { kUnseen, kAffine, kVarying };

  static Shape uniform() { return {.kind = Kind::kAffine}; }
  static Shape varying() { return {.kind = Kind::kVarying}; }
  static Shape constant(std::uint64_t value, unsigned bits);

  bool is_affine() const { return kind == Kind::kAffine; }
  bool is_uniform() const { return is_affine() && offsets.empty(); }
  std::int64_t offset(unsigned lane) const { return offsets.empty() ? 0 : offsets[lane]; }
  friend bool operator==(const Shape&, const Shape&) = default;

  Kind kind = Kind::kUnseen;
  LaneOffsets offsets;  // Each lane's offset from the base. Empty if all are 0.
  std::optional<Wrap> wrap;
  unsigned known_bits = 0;  // That many low bits of the base are `low_bits`.
  std::uint64_t low_bits = 0;
};

// The most precise shape that covers both.
Shape merge(const Shape& a, const Shape& b);

// The shape of a pure instruction whose operands are all affine, in strands of `width` lanes.
Shape shape_of_operation(const llvm::Instruction& operation, const std::vector<const Shape*>& operands, unsigned width);

// A thread's coordinate is its index in the block, divided by `divisor`, modulo `modulus` unless that is 0.
struct Axis {
  Axis(Dim3 block, unsigned axis);
  std::uint32_t divisor, modulus;
};

Shape shape_of_axis(Axis axis, std::uint32_t threads, unsigned width);

}  // namespace twinwarp::sim::schedule::warp
