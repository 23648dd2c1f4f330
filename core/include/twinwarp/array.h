// Strided arrays of any rank: Array in memory that kernels can access, and HostView over the program's own memory.
#pragma once

#include <algorithm>
#include <concepts>
#include <iterator>
#include <limits>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "twinwarp/export.h"
#include "twinwarp/memory.h"
#include "twinwarp/types.h"

namespace twinwarp {

// A number for each axis, from integers of any type: `1000`, or `{rows, columns}`.
struct Shape : std::vector<std::int64_t> {
  Shape(std::vector<std::int64_t> values) : vector(std::move(values)) {}
  template <std::integral... Integers>
  Shape(Integers... values) : vector{saturate(values)...} {}

 private:
  static constexpr std::int64_t saturate(auto value) {
    return std::in_range<std::int64_t>(value) ? static_cast<std::int64_t>(value)
                                              : std::numeric_limits<std::int64_t>::max();
  }
};
using Strides = Shape;  // In bytes. They may be negative.

// The half-open range from `begin` to `end`, in steps of `step`.
struct Slice {
  std::int64_t begin = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();  // Clamped to the length of the axis.
  std::int64_t step = 1;
};

namespace internal {

// The address and layout of an array's elements. Every view is checked to lie within its array.
struct TWINWARP_API Elements {
  // No strides mean C order.
  Elements(Address first, std::size_t item_bytes, Shape shape, Strides strides = {});

  Elements sliced(Slice slice, std::size_t axis) const;
  Elements selected(std::int64_t index, std::size_t axis) const;
  Elements reversed(std::size_t axis) const;
  Elements transposed() const;
  Elements reshaped(Shape to) const;

  // Returns the half-open range of addresses that the elements occupy.
  std::pair<Address, Address> bounds() const;
  void require_contiguous() const;

  Address first;
  std::size_t item_bytes;
  Shape shape;
  Strides strides;
  std::size_t count = 1;
  bool contiguous = true;
};

// The source or the destination of a copy.
struct CopyEnd {
  const Elements& elements;
  const Memory* memory;  // Null for host memory.
};

// Copies on the default stream of the memory's device, and waits for the copy.
TWINWARP_API void copy_and_wait(CopyEnd to, CopyEnd from);

// What Array and HostView have in common.
template <typename Self>
class Strided {
 public:
  const Shape& shape() const { return elements_.shape; }
  const Strides& strides() const { return elements_.strides; }
  std::size_t rank() const { return shape().size(); }
  std::size_t size() const { return elements_.count; }
  bool is_contiguous() const { return elements_.contiguous; }  // In C order, with no gaps.

  // Views of the same elements.
  Self slice(Slice slice, std::size_t axis = 0) const { return with(elements_.sliced(slice, axis)); }
  Self select(std::int64_t index, std::size_t axis = 0) const { return with(elements_.selected(index, axis)); }
  Self reverse(std::size_t axis = 0) const { return with(elements_.reversed(axis)); }
  Self transpose() const { return with(elements_.transposed()); }
  // The array must be contiguous.
  Self reshape(Shape shape) const { return with(elements_.reshaped(std::move(shape))); }

  // For the library.
  const Elements& elements() const { return elements_; }

 private:
  friend Self;
  explicit Strided(Elements elements) : elements_(std::move(elements)) {}

  Self with(Elements elements) const {
    Self view = static_cast<const Self&>(*this);
    view.elements_ = std::move(elements);
    return view;
  }

  Elements elements_;
};

// These stand in for the concepts of <ranges>, which is slow to compile.
template <typename Range>
concept ContiguousRange = requires(Range& range) {
  { std::ranges::begin(range) } -> std::contiguous_iterator;
  std::ranges::end(range);
  std::ranges::data(range);
};
template <typename Range>
concept BorrowedRange = requires { std::ranges::begin(std::declval<Range>()); };

template <typename Range, typename T>
concept RangeOf = ContiguousRange<Range> && std::is_convertible_v<Range&&, std::span<std::remove_reference_t<T>>>;

}  // namespace internal

// Elements in the program's own memory, which the view does not own. `T` may be const.
template <typename T>
class HostView : public internal::Strided<HostView<T>> {
  static_assert(std::is_trivially_copyable_v<T>);
  using Base = internal::Strided<HostView>;

 public:
  // No strides mean C order.
  HostView(T* first, Shape shape, Strides strides = {})
      : Base({reinterpret_cast<Address>(first), sizeof(T), std::move(shape), std::move(strides)}) {}
  template <internal::RangeOf<T> Range>
  HostView(Range&& values) : HostView(std::ranges::data(values), std::ranges::size(values)) {}
  template <typename Mutable>
    requires(std::is_same_v<const Mutable, T> && !std::is_const_v<Mutable>)
  HostView(const HostView<Mutable>& view) : Base(view.elements()) {}

  T* data() const { return reinterpret_cast<T*>(this->elements().first); }
};

template <internal::ContiguousRange Range>
HostView(Range&&) -> HostView<std::remove_pointer_t<decltype(std::ranges::data(std::declval<Range&>()))>>;

// Elements that kernels can access. Copies and views of an Array share the elements and keep them alive.
template <typename T>
class Array : public internal::Strided<Array<T>> {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>);
  using Base = internal::Strided<Array>;

 public:
  // A 1D array over all of the memory.
  explicit Array(Memory memory)
      : Base({memory.address(), sizeof(T), memory.size() / sizeof(T)}), memory_(std::move(memory)) {}

  // The whole allocation, which for a view is larger than its elements.
  const Memory& memory() const { return memory_; }
  // The first element, for a struct that is passed to a kernel, or for another library.
  T* device_pointer() const { return reinterpret_cast<T*>(this->elements().first); }
  // For a contiguous array that is not in device memory.
  std::span<T> host_view() const {
    memory_.host_view();
    this->elements().require_contiguous();
    return {device_pointer(), this->size()};
  }

  // These copy on the default stream, and wait for the copy. The host array has this array's shape, or is 1D with as
  // many elements, in C order.
  void upload(const HostView<const T>& from) const {
    internal::copy_and_wait({this->elements(), &memory_}, {from.elements(), nullptr});
  }
  void download(const HostView<T>& to) const {
    internal::copy_and_wait({to.elements(), nullptr}, {this->elements(), &memory_});
  }
  std::vector<T> download() const {
    // A vector of bool is packed into bits.
    std::vector<std::conditional_t<std::is_same_v<T, bool>, char, T>> values(this->size());
    download({reinterpret_cast<T*>(values.data()), values.size()});
    if constexpr (std::is_same_v<T, bool>) {
      return std::vector<T>(values.begin(), values.end());
    } else {
      return values;
    }
  }

 private:
  friend class Device;
  Array(Memory memory, internal::Elements elements) : Base(std::move(elements)), memory_(std::move(memory)) {}

  Memory memory_;
};

}  // namespace twinwarp
