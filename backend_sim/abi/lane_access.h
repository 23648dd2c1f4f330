// A load or store by the lanes of a strand, at addresses that are known only at run time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "backend_sim/abi/device_calls.h"

namespace twinwarp::sim {

// A range whose addresses resolve without a search.
struct Span {
  std::uint64_t start = 0;
  std::uint64_t limit = 0;  // An access fits if it begins less than this far from the start.
  std::byte* memory = nullptr;
  std::size_t lane_bytes = 0;
};

// All lanes of an access are usually in the same state space as the first, which has this address.
inline Span span_around(const BlockContext& block, std::uint32_t first_thread, Space space, std::uint64_t address,
                        std::uint32_t bytes) {
  std::uint64_t window = 0;
  for (const Space own : {Space::kShared, Space::kLocal}) {
    if (space != Space::kGeneric || address - block.windows - window_offset(own) >= kWindowBytes) continue;
    space = own;
    window = block.windows + window_offset(own);
  }
  const auto limit = [bytes](std::uint32_t size) { return size < bytes ? 0 : size - bytes + 1; };
  switch (space) {
    case Space::kShared:
      return {window + kSharedStart, limit(block.shared_bytes), block.shared_memory};
    case Space::kLocal:
      return {window, limit(block.local_bytes), block.local_memory + std::size_t{first_thread} * block.local_bytes,
              block.local_bytes};
    case Space::kParam:
      return {0, limit(block.parameter_bytes), block.parameter_memory};
    default:
      return {block.range_start, block.outside_range_bits & -block.outside_range_bits, block.range_memory};
  }
}

// Each lane moves kCount elements. `Row` is the type that holds an element outside memory.
template <class Element, unsigned kCount, bool kIsStore, class Row = Element>
struct LaneTransfer {
  static constexpr std::uint32_t kBytes = sizeof(Element) * kCount;

  // Lane i's address is `addresses[i] + offset`.
  void run(std::uint32_t lanes, const std::uint64_t* addresses, std::uint64_t offset) const {
    const std::uint64_t first = addresses[std::countr_zero(lanes)];
    const Span span = span_around(block, first_thread, space, first + offset, kBytes);
    const std::uint64_t to_span = offset - span.start;
    const auto fits = [&](std::uint64_t address) {
      return address + to_span < span.limit && (address + to_span) % kBytes == 0;
    };
    const auto move_lane = [&](unsigned lane) {
      const std::uint64_t address = addresses[lane];
      if (fits(address)) [[likely]] {
        return move(lane, span.memory + lane * span.lane_bytes + (address + to_span));
      }
      move(lane, (kIsStore ? resolve_to_write : resolve)(&block, first_thread + lane, space, address + offset, kBytes));
    };
    if (lanes != ~0U) {
      for (; lanes != 0; lanes &= lanes - 1) move_lane(std::countr_zero(lanes));
      return;
    }
    const std::uint64_t last = addresses[kWarpSize - 1];
    if (span.lane_bytes == 0 && fits(first) && fits(last)) {
      std::byte* memory = span.memory + (first + to_span);
      if (last == first + (kWarpSize - 1) * kBytes && has_step<kBytes>(addresses)) return move_all<kBytes>(memory);
      if (!kIsStore && last == first && has_step<0>(addresses)) return move_all<0>(memory);
    }
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < kWarpSize; ++lane) move_lane(lane);
  }

  const BlockContext& block;
  std::uint32_t first_thread;
  Space space;
  std::array<Row*, kCount> rows;

 private:
  template <std::uint64_t kStep>
  static bool has_step(const std::uint64_t* addresses) {
    std::uint64_t differences = 0;
    for (std::uint64_t lane = 0; lane < kWarpSize; ++lane)
      differences |= (addresses[lane] - lane * kStep) ^ addresses[0];
    return differences == 0;
  }

  // A lane's elements move in one piece, since another thread may be polling them.
  void move(unsigned lane, std::byte* cell) const {
    using Piece [[gnu::vector_size(kBytes), gnu::may_alias]] = Element;
    Piece piece = {};
    if constexpr (!kIsStore) piece = *reinterpret_cast<const volatile Piece*>(cell);
#pragma GCC unroll 8
    for (unsigned i = 0; i < kCount; ++i) {
      if constexpr (kIsStore) {
        piece[i] = static_cast<Element>(rows[i][lane]);
      } else {
        rows[i][lane] = piece[i];
      }
    }
    if constexpr (kIsStore) *reinterpret_cast<volatile Piece*>(cell) = piece;
  }

  template <std::size_t kStep>
  void move_all(std::byte* memory) const {
    // Only a load of one element by each lane can become a vector's without tearing a lane's piece.
    if constexpr (kCount > 1 && kStep != 0) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) move(lane, memory + lane * kStep);
    } else if constexpr (kStep == 0) {
      move(0, memory);
      for (Row* row : rows) std::fill_n(row, kWarpSize, Row{row[0]});
    } else if constexpr (kIsStore) {
      copy_lanes(reinterpret_cast<Element*>(memory), rows[0]);
    } else {
      copy_lanes(rows[0], reinterpret_cast<const Element*>(memory));
    }
  }

  template <class To, class From>
  static void copy_lanes(To* __restrict to, const From* __restrict from) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) to[lane] = static_cast<To>(from[lane]);
  }
};

// Calls `visit` with an element of that size, and the count as an integral constant.
template <class Visit>
auto with_access_shape(unsigned element_bytes, unsigned count, const Visit& visit) {
  const auto with_count = [&](auto element) {
    if (count == 1) return visit(element, std::integral_constant<unsigned, 1>());
    if (count == 2) return visit(element, std::integral_constant<unsigned, 2>());
    return count == 4 ? visit(element, std::integral_constant<unsigned, 4>())
                      : visit(element, std::integral_constant<unsigned, 8>());
  };
  if (element_bytes == 4) return with_count(std::uint32_t{});
  if (element_bytes == 8) return with_count(std::uint64_t{});
  return element_bytes == 2 ? with_count(std::uint16_t{}) : with_count(std::uint8_t{});
}

}  // namespace twinwarp::sim
