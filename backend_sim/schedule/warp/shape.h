// How a value differs from lane to lane.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "twinwarp/types.h"

namespace llvm {
class Instruction;
}

namespace twinwarp::sim {

using LaneOffsets = std::vector<std::int64_t>;

// What is left of widening a 32-bit value whose lanes may lie on both sides of an overflow. The room before the
// overflow is known at run time, and each lane whose distance exceeds it is off by `step`. That is rare, and keeping it
// apart lets the usual 32-bit index reach memory as one pointer.
struct Wrap {
  LaneOffsets distances;
  std::int64_t step;

  friend bool operator==(const Wrap&, const Wrap&) = default;
};

// An affine value is held as its base: what lane 0 has or, if it is masked off, would have.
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
  LaneOffsets offsets;  // Of each lane from the base; empty if all are 0.
  std::optional<Wrap> wrap;
  unsigned known_bits = 0;  // That many low bits of the base are `low_bits`.
  std::uint64_t low_bits = 0;
};

// The least shape that holds values of either.
Shape merge(const Shape& a, const Shape& b);

// Of an instruction with no effects, whose operands are all affine, in strands of `width` lanes.
Shape shape_of_operation(const llvm::Instruction& operation, const std::vector<const Shape*>& operands, unsigned width);

// A thread's coordinate is its index in the block, divided by `divisor`, modulo `modulus` unless that is 0.
struct Axis {
  Axis(Dim3 block, unsigned axis);
  std::uint32_t divisor, modulus;
};

Shape shape_of_axis(Axis axis, std::uint32_t threads, unsigned width);

}  // namespace twinwarp::sim
