#include "twinwarp/array.h"

#include <fmt/format.h>

#include "twinwarp/error.h"

namespace twinwarp::internal {
namespace {

[[noreturn]] void refuse_array(const Shape& shape, std::string_view problem, std::string remedy = "",
                               Code code = Code::kInvalidValue) {
  throw Error({.code = code,
               .cause = fmt::format("an array of shape ({}) {}", fmt::join(shape, ", "), problem),
               .remedy = std::move(remedy)});
}

std::int64_t length_of(const Elements& elements, std::size_t axis) {
  if (axis >= elements.shape.size()) refuse_array(elements.shape, fmt::format("has no axis {}", axis));
  return elements.shape[axis];
}

Strides c_order(const Shape& shape, std::size_t item_bytes) {
  Strides strides = shape;
  auto bytes = static_cast<std::int64_t>(item_bytes);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] < 0) refuse_array(shape, "has a negative length");
    strides[axis] = bytes;
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(shape[axis], 1), &bytes)) {
      refuse_array(shape, "is too large to allocate", "", Code::kOutOfMemory);
    }
  }
  return strides;
}

}  // namespace

Elements::Elements(Address first, std::size_t item_bytes, Shape lengths, Strides steps)
    : first(first), item_bytes(item_bytes), shape(std::move(lengths)), strides(std::move(steps)) {
  const Strides dense = c_order(shape, item_bytes);
  if (strides.empty()) strides = dense;
  if (strides.size() != shape.size()) refuse_array(shape, fmt::format("cannot have {} strides", strides.size()));
  std::int64_t reach = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    count *= shape[axis];
    if (shape[axis] <= 1) continue;
    contiguous = contiguous && strides[axis] == dense[axis];
    std::int64_t bytes = 0;
    if (__builtin_mul_overflow(strides[axis], strides[axis] < 0 ? 1 - shape[axis] : shape[axis] - 1, &bytes) ||
        __builtin_add_overflow(reach, bytes, &reach)) {
      refuse_array(shape, "has strides that overflow the address space");
    }
  }
  contiguous = contiguous || count == 0;
}

Elements Elements::sliced(Slice slice, std::size_t axis) const {
  const std::int64_t end = std::min(slice.end, length_of(*this, axis));
  if (slice.begin < 0 || slice.begin > end || slice.step <= 0) {
    refuse_array(shape, fmt::format("has no slice from {} to {} by {} on axis {}", slice.begin, end, slice.step, axis),
                 "A slice runs forwards from within its axis. Use `reverse` for a negative step.");
  }
  Elements view = *this;
  view.shape[axis] = slice.begin == end ? 0 : (end - slice.begin - 1) / slice.step + 1;
  if (view.shape[axis] > 0) view.first += slice.begin * strides[axis];
  if (view.shape[axis] > 1) view.strides[axis] *= slice.step;
  return {view.first, item_bytes, view.shape, view.strides};
}

Elements Elements::selected(std::int64_t index, std::size_t axis) const {
  if (index < 0 || index >= length_of(*this, axis)) {
    refuse_array(shape, fmt::format("has no index {} on axis {}", index, axis));
  }
  Elements view = *this;
  for (Shape* values : {&view.shape, &view.strides}) values->erase(values->begin() + static_cast<std::ptrdiff_t>(axis));
  return {first + index * strides[axis], item_bytes, view.shape, view.strides};
}

Elements Elements::reversed(std::size_t axis) const {
  const std::int64_t last = std::max<std::int64_t>(length_of(*this, axis) - 1, 0);
  Strides turned = strides;
  turned[axis] = -turned[axis];
  return {first + last * strides[axis], item_bytes, shape, turned};
}

Elements Elements::transposed() const {
  return {first, item_bytes, std::vector(shape.rbegin(), shape.rend()), std::vector(strides.rbegin(), strides.rend())};
}

Elements Elements::reshaped(Shape to) const {
  require_contiguous();
  Elements view(first, item_bytes, std::move(to));
  if (view.count != count) refuse_array(shape, fmt::format("cannot take the shape ({})", fmt::join(view.shape, ", ")));
  return view;
}

std::pair<Address, Address> Elements::bounds() const {
  if (count == 0) return {first, first};
  Address low = first;
  Address high = first + item_bytes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? low : high) += (shape[axis] - 1) * strides[axis];
  }
  return {low, high};
}

void Elements::require_contiguous() const {
  if (contiguous) return;
  refuse_array(shape, fmt::format("and byte strides ({}) is not contiguous", fmt::join(strides, ", ")),
               "Copy it into a new array first.");
}

}  // namespace twinwarp::internal
