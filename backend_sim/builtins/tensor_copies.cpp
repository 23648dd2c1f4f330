// Copies between a box of a tensor in global memory and a tile in shared memory.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "backend_sim/abi/device_calls.h"
#include "backend_sim/builtins/copies.h"

namespace twinwarp::sim {
namespace {

using Field = TensorMap::Field;

constexpr std::uint32_t kChunkBytes = 16;  // The unit of a swizzle.
constexpr std::uint32_t kLineBytes = 128;
constexpr std::uint64_t kNanFill = 0x7ff77ff77ff77ff7;

// A kernel's parameters lie at no particular alignment on the host.
TensorMap read_map(const BlockContext* block, std::uint32_t thread, std::uint64_t address) {
  constexpr std::uint32_t kAlignment = 64;
  if (address - block->windows < window_offset(Space::kParam)) {
    host::Trap::raise(
        {.code = Code::kIllegalAddress,
         .cause = fmt::format("a tensor map in {} memory",
                              address - block->windows < window_offset(Space::kLocal) ? "shared" : "local"),
         .thread = thread,
         .kind = FaultKind::kOther,
         .remedy = "Declare the kernel's parameter `const __grid_constant__`, or keep the map in constant or "
                   "global memory."});
  }
  TensorMap map;
  resolve(block, thread, Space::kGeneric, address, kAlignment);
  std::memcpy(&map, resolve_range(block, thread, Space::kGeneric, address, sizeof map), sizeof map);
  return map;
}

std::byte* map_to_write(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address) {
  std::byte* map = resolve_to_write(block, thread, space, address, sizeof(TensorMap));
  exec::Block::of(block).observers().notify(&observe::BlockObserver::on_native_access, thread,
                                            observe::NativeAccess{map, sizeof(TensorMap), AccessKind::kStore});
  return map;
}

using Place = std::array<std::int64_t, TensorMap::kMaxAxes>;

class Box {
 public:
  Box(const BlockContext* block, std::uint32_t thread, std::uint64_t map, std::uint32_t rank, std::uint64_t xy,
      std::uint64_t zw, std::uint32_t v, std::uint64_t taps)
      : block_(block), thread_(thread), address_(map), map_(read_map(block, thread, map)), rank_(rank), taps_(taps) {
    const std::uint64_t coordinates[] = {xy, xy >> 32, zw, zw >> 32, v};
    for (unsigned axis = 0; axis < rank; ++axis) corner_[axis] = static_cast<std::int32_t>(coordinates[axis]);
    require(map_.get(Field::kLastAxis) + 1 == rank, "a tensor copy's rank differs from its tensor map's");
    require(map_.get(Field::kType) <= TensorMap::kBf16, "a tensor map has an invalid element type");
    require((map_.get(Field::kIsIm2col) != 0) == is_im2col(),
            "a tensor copy's mode (tiled or im2col) differs from its tensor map's");
    for (unsigned axis = 1; is_im2col() && axis + 1 < rank; ++axis) {
      require(corner_[axis] >= first(axis) && corner_[axis] < end(axis),
              "an im2col copy starts outside its bounding box");
    }
    element_bytes_ = exec::bytes_of(type());
    row_bytes_ = count(0) * element_bytes_;
    require(map_.get(Field::kInterleave) == 0, "an interleaved tensor map is not supported", Code::kNotSupported);
    require(map_.get(Field::kStep) == 1, "a tensor map whose innermost element stride is not 1 is not supported",
            Code::kNotSupported);
    require(row_bytes_ % kChunkBytes == 0 && row_bytes_ <= pitch(),
            "a tensor map's inner box size is not a multiple of 16 bytes, or exceeds the swizzle span");
    require(corner_[0] * element_bytes_ % kChunkBytes == 0,
            "a tensor copy's innermost coordinate is not aligned to 16 bytes");
  }

  ElementType type() const { return static_cast<ElementType>(map_.get(Field::kType)); }
  bool rounds_to_tf32() const { return map_.get(Field::kRoundsToTf32) != 0; }
  std::uint64_t fill() const { return map_.get(Field::kFillsWithNan) != 0 ? kNanFill : 0; }

  void check_for_store() const {
    require(std::ranges::min(corner_) >= 0, "a tensor store has a negative coordinate");
    for (unsigned axis = 1; is_im2col() && axis + 1 < rank_; ++axis) {
      require(first(axis) >= 0 && map_.margin(TensorMap::End::kUpper, axis) <= 0,
              "an im2col store's bounding box reaches outside the tensor");
    }
  }

  // Calls `visit` with each chunk's shared and global pointers, and the number of its bytes that are inside the tensor.
  // The box starts at the tile's `first_row`.
  void for_each_chunk(std::uint64_t tile, std::uint64_t first_row, const auto& visit) const {
    require(tile % kLineBytes == 0, "a tensor copy's shared memory address is not aligned to 128 bytes",
            Code::kMisalignedAddress);
    const std::uint64_t swizzle_mask = (1U << map_.get(Field::kSwizzle)) - 1;
    const std::int64_t start = corner_[0] * element_bytes_, limit = map_.get(Field::kExtent) * element_bytes_;
    Place at = corner_;
    for (std::uint64_t row = 0, rows = row_count(); row < rows; ++row, advance(at)) {
      const std::optional<std::uint64_t> base = address_of_row(at);
      for (std::int64_t offset = 0; offset < row_bytes_; offset += kChunkBytes) {
        const std::int64_t x = start + offset;
        const std::uint32_t inside = base && x >= 0 ? std::clamp<std::int64_t>(limit - x, 0, kChunkBytes) : 0;
        std::uint64_t place = tile + (first_row + row) * pitch() + offset;
        place ^= (place / kLineBytes & swizzle_mask) * kChunkBytes;
        visit(resolve(block_, thread_, Space::kShared, place, kChunkBytes),
              inside == 0 ? nullptr : resolve(block_, thread_, Space::kGlobal, *base + x, kChunkBytes), inside);
      }
    }
  }

  void require(bool holds, std::string_view otherwise, Code code = Code::kIllegalInstruction) const {
    if (!holds) fail(block_, thread_, code, otherwise);
  }

  void report_map(const observe::Completion& completion) const {
    const observe::BlockObservers& observers = exec::Block::of(block_).observers();
    if (observers.empty()) return;
    observers.notify(&observe::BlockObserver::on_tensor_map_use, thread_,
                     resolve(block_, thread_, Space::kGeneric, address_, 1), completion);
  }

  void check_for_gather() const { require(row_count() == 1, "a gather's tensor map has a box of more than one row"); }

 private:
  std::uint64_t count(unsigned axis) const {
    return (map_.get(Field::kBox, axis) - 1) / map_.get(Field::kStep, axis) + 1;
  }

  bool is_im2col() const { return taps_ != kTiled; }

  std::uint64_t row_count() const {
    if (is_im2col()) return map_.get(Field::kPixels);
    std::uint64_t rows = 1;
    for (unsigned axis = 1; axis < rank_; ++axis) rows *= count(axis);
    return rows;
  }

  // The coordinate range along an axis that is neither the first nor the last.
  std::int64_t first(unsigned axis) const {
    return is_im2col() ? map_.margin(TensorMap::End::kLower, axis) : corner_[axis];
  }
  std::int64_t end(unsigned axis) const {
    return is_im2col() ? map_.get(Field::kExtent, axis) + map_.margin(TensorMap::End::kUpper, axis)
                       : corner_[axis] + map_.get(Field::kBox, axis);
  }

  void advance(Place& at) const {
    for (unsigned axis = 1; axis < rank_; ++axis) {
      at[axis] += map_.get(Field::kStep, axis);
      if (axis + 1 == rank_ || at[axis] < end(axis)) return;
      at[axis] = first(axis);
    }
  }

  std::int64_t pitch() const {
    const std::uint64_t swizzle = map_.get(Field::kSwizzle);
    return swizzle == 0 ? row_bytes_ : kChunkBytes << swizzle;
  }

  // Returns nothing for a row outside the tensor.
  std::optional<std::uint64_t> address_of_row(const Place& at) const {
    std::uint64_t address = map_.get(Field::kAddress);
    for (unsigned axis = 1; axis < rank_; ++axis) {
      const std::uint64_t index = at[axis] + (is_im2col() ? taps_ >> 16 * (axis - 1) & 0xffff : 0);
      if (index >= map_.get(Field::kExtent, axis)) return std::nullopt;
      address += index * map_.get(Field::kStride, axis - 1);
    }
    return address;
  }

  const BlockContext* block_;
  std::uint32_t thread_;
  std::uint64_t address_;  // The map's.
  TensorMap map_;
  std::uint32_t rank_;
  std::uint64_t taps_;
  Place corner_ = {};
  std::int64_t element_bytes_ = 0, row_bytes_ = 0;
};

// The ISA's table of the types that each operation takes.
bool can_reduce(Reduction reduction, ElementType type) {
  using enum ElementType;
  const auto is_among = [type](std::initializer_list<ElementType> types) {
    return std::ranges::count(types, type) > 0;
  };
  if (reduction == Reduction::kNone) return true;
  if (reduction == Reduction::kAdd) return !is_among({kU8, kU16, kS64});
  if (reduction <= Reduction::kMax) return is_among({kU32, kS32, kU64, kS64, kF16, kBf16});
  return reduction <= Reduction::kDecrement ? type == kU32 : is_among({kU32, kS32, kU64});
}

void add_loads(const Box& box, std::uint64_t tile, std::uint64_t first_row, exec::Transaction& transaction) {
  box.report_map(transaction.completion());
  box.for_each_chunk(tile, first_row, [&](std::byte* shared, const std::byte* global, std::uint32_t inside) {
    issue(transaction, {.to = shared,
                        .from = global,
                        .bytes = kChunkBytes,
                        .source_bytes = inside,
                        .fill = {box.fill(), box.fill()},
                        .rounds_to_tf32 = box.rounds_to_tf32()});
    transaction.bytes += kChunkBytes;
  });
}

}  // namespace

void load_tensor(const BlockContext* block, std::uint32_t thread, std::uint64_t to, std::uint64_t map,
                 std::uint32_t rank, std::uint64_t xy, std::uint64_t zw, std::uint32_t v, std::uint64_t taps,
                 std::uint64_t mbarrier, std::uint32_t ranks) {
  const Box box(block, thread, map, rank, xy, zw, v, taps);
  for_each_receiver(block, ranks, to, mbarrier, [&](std::uint64_t tile, std::uint64_t tracker) {
    add_loads(box, tile, 0, add_transaction(block, thread, tracker, tile));
  });
}

void gather_tensor(const BlockContext* block, std::uint32_t thread, std::uint64_t to, std::uint64_t map,
                   std::uint32_t x, std::uint64_t first_rows, std::uint64_t last_rows, std::uint64_t mbarrier) {
  exec::Transaction& transaction = add_transaction(block, thread, mbarrier, to);
  const std::uint64_t rows[] = {first_rows, first_rows >> 32, last_rows, last_rows >> 32};
  for (std::size_t i = 0; i < std::size(rows); ++i) {
    const Box box(block, thread, map, 2, rows[i] << 32 | x, 0, 0, kTiled);
    box.check_for_gather();
    add_loads(box, to, i, transaction);
  }
}

void store_tensor(const BlockContext* block, std::uint32_t thread, std::uint64_t from, std::uint64_t map,
                  std::uint32_t rank, std::uint64_t xy, std::uint64_t zw, std::uint32_t v, std::uint64_t taps,
                  Reduction reduction) {
  const Box box(block, thread, map, rank, xy, zw, v, taps);
  box.check_for_store();
  box.require(can_reduce(reduction, box.type()), "a tensor reduction does not support its tensor map's element type");
  box.report_map({CopyGroup::kBulk});
  box.for_each_chunk(from, 0, [&](const std::byte* shared, std::byte* global, std::uint32_t inside) {
    // A GPU writes all of a chunk that the end of a row cuts through.
    if (inside == 0) return;
    issue(block, thread, CopyGroup::kBulk,
          {.to = global, .from = shared, .bytes = kChunkBytes, .reduction = reduction, .type = box.type()});
  });
}

void replace_in_map(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t map,
                    TensorMap::Field field, std::uint32_t axis, std::uint64_t value) {
  reinterpret_cast<TensorMap*>(map_to_write(block, thread, space, map))->set(field, value, axis);
}

void publish_map(const BlockContext* block, std::uint32_t thread, std::uint64_t to, std::uint64_t from) {
  if (thread % kWarpSize != 0) return;  // The warp makes one copy.
  std::memcpy(map_to_write(block, thread, Space::kGlobal, to),
              resolve(block, thread, Space::kShared, from, sizeof(TensorMap)), sizeof(TensorMap));
}

}  // namespace twinwarp::sim
