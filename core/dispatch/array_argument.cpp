#include "core/dispatch/array_argument.h"

#include <fmt/format.h>

#include <cstring>

#include "core/signature/numba_array.h"

namespace twinwarp::internal::dispatch {
namespace {

using Refusal = std::optional<std::string>;

// Hosts and GPUs are little-endian, so a narrow integer is the start of a wide one.
void put(std::byte*& to, std::uint64_t value, std::size_t bytes = sizeof(std::uint64_t)) {
  std::memcpy(to, &value, bytes);
  to += bytes;
}

void write_numba(const Elements& elements, std::byte* to) {
  const signature::NumbaArrayHeader header{
      .size = elements.count, .item_size = elements.item_bytes, .data = elements.first};
  std::memcpy(to, &header, sizeof header);
  to += sizeof header;
  for (const std::int64_t length : elements.shape) put(to, length);
  for (const std::int64_t stride : elements.strides) put(to, stride);
}

std::uint64_t largest(Type index) {
  return ~std::uint64_t{} >> (64 - index.size * 8 + (index.kind == Type::Kind::kUnsigned ? 0 : 1));
}

Refusal write_strides(const signature::ArrayType& type, const Elements& elements, std::byte* to) {
  const auto item = static_cast<std::int64_t>(elements.item_bytes);
  for (std::size_t axis = 0; axis < elements.shape.size(); ++axis) {
    const std::int64_t stride = elements.strides[axis];
    const bool valid = stride >= 0 && stride % item == 0;
    if (!valid && elements.shape[axis] > 1 && elements.count != 0) {
      return fmt::format(
          "has a stride of {} bytes, but an mdspan's strides must be non-negative multiples of the element size",
          stride);
    }
    put(to, valid ? stride / item : 1, type.index.size);
  }
  return std::nullopt;
}

Refusal write_mdspan(const signature::ArrayType& type, const Elements& elements, std::byte* to) {
  const auto [low, high] = elements.bounds();
  std::uint64_t reach = std::max((high - low) / elements.item_bytes, elements.count);
  put(to, elements.first);
  for (std::size_t axis = 0; axis < elements.shape.size(); ++axis) {
    const auto length = static_cast<std::uint64_t>(elements.shape[axis]);
    const auto& fixed = type.extents[axis];
    if (fixed && *fixed != length)
      return fmt::format("has {} elements on axis {}, and must have {}", length, axis, *fixed);
    if (!fixed) put(to, length, type.index.size);
    reach = std::max(reach, length);
  }
  if (reach > largest(type.index)) {
    return fmt::format("spans {} elements, which overflows the index type {}", reach, to_string(type.index));
  }
  return type.order == signature::Order::kStrided ? write_strides(type, elements, to) : std::nullopt;
}

}  // namespace

bool is_dense(const Elements& elements, signature::Order order) {
  if (order == signature::Order::kRight || elements.count == 0) return elements.contiguous;
  auto stride = static_cast<std::int64_t>(elements.item_bytes);
  for (std::size_t axis = 0; axis < elements.shape.size(); ++axis) {
    if (elements.shape[axis] > 1 && elements.strides[axis] != stride) return false;
    stride *= elements.shape[axis];
  }
  return true;
}

Refusal write_array(const Formal& formal, const Elements& elements, std::byte* to) {
  if (const signature::Order order = order_of(formal);
      order != signature::Order::kStrided && !is_dense(elements, order)) {
    return fmt::format("is not contiguous in {} order: its shape is ({}), and its byte strides are ({})",
                       order == signature::Order::kRight ? "row-major" : "column-major",
                       fmt::join(elements.shape, ", "), fmt::join(elements.strides, ", "));
  }
  if (!formal.array) {
    put(to, elements.first);
  } else if (formal.array->layout == ArrayLayout::kNumba) {
    write_numba(elements, to);
  } else {
    return write_mdspan(*formal.array, elements, to);
  }
  return std::nullopt;
}

}  // namespace twinwarp::internal::dispatch
