#include "dispatch/host_arrays.h"

#include <algorithm>

#include "dispatch/array_argument.h"
#include "twinwarp/device.h"

namespace twinwarp::internal {
namespace {

// An allocation's, which is enough for any element.
constexpr Address kAlignment = 256;

bool overlap(const Elements& one, const Elements& other) {
  return one.bounds().first < other.bounds().second && other.bounds().first < one.bounds().second;
}

bool same_view(const Elements& one, const Elements& other) {
  return one.first == other.first && one.item_bytes == other.item_bytes && one.shape == other.shape &&
         one.strides == other.strides;
}

}  // namespace

// Arrays that overlap on the host overlap on the device too, or writing one back would undo a write to the other.
HostArrays::HostArrays(const Stream& stream, std::span<const Formal> formals, std::span<const Argument> arguments)
    : stream_(stream), formals_(formals), arguments_(arguments), copies_(arguments.size()) {
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (!is_host_array(arguments[index]) || copies_[index]) continue;
    const std::vector<std::size_t> group = sharing_memory_with(index);
    const auto is_alike = [&](std::size_t other) {
      return same_view(*arguments[index].array, *arguments[other].array) &&
             (order_of(formals[index]) == Order::kLeft) == (order_of(formals[other]) == Order::kLeft);
    };
    if (std::ranges::all_of(group, is_alike)) {
      send_packed(group);
    } else {
      send_in_place(group);
    }
  }
}

bool HostArrays::is_written(std::size_t index) const {
  return is_host_array(arguments_[index]) && arguments_[index].transfer != Transfer::kIn && !formals_[index].is_const;
}

// The array itself, and all that are tied to it by an overlap with one that is written back.
std::vector<std::size_t> HostArrays::sharing_memory_with(std::size_t index) const {
  std::vector<std::size_t> group = {index};
  for (std::size_t next = 0; next < group.size(); ++next) {
    const std::size_t member = group[next];
    for (std::size_t other = 0; other < arguments_.size(); ++other) {
      if (!is_host_array(arguments_[other]) || std::ranges::count(group, other) != 0) continue;
      const bool matters = is_written(member) || is_written(other);
      if (matters && overlap(*arguments_[member].array, *arguments_[other].array)) group.push_back(other);
    }
  }
  return group;
}

void HostArrays::send_packed(std::span<const std::size_t> group) {
  const Elements& host = *arguments_[group.front()].array;
  const Memory memory = stream_.device().allocate(host.count * host.item_bytes);
  const Elements packed = order_of(formals_[group.front()]) == Order::kLeft
                              ? Elements(memory.address(), host.item_bytes, host.transposed().shape).transposed()
                              : Elements(memory.address(), host.item_bytes, host.shape);
  if (std::ranges::any_of(group, [&](std::size_t index) { return arguments_[index].transfer != Transfer::kOut; })) {
    copy_elements(stream_, {packed, &memory}, {host, nullptr});
  }
  for (const std::size_t index : group) copies_[index] = Copy{memory, packed};
}

void HostArrays::send_in_place(std::span<const std::size_t> group) {
  auto [low, high] = arguments_[group.front()].array->bounds();
  for (const std::size_t index : group) {
    low = std::min(low, arguments_[index].array->bounds().first);
    high = std::max(high, arguments_[index].array->bounds().second);
  }
  const Memory memory = stream_.device().allocate(low % kAlignment + (high - low));
  const Address start = memory.address() + low % kAlignment;
  copy_elements(stream_, {Elements(start, 1, high - low), &memory}, {Elements(low, 1, high - low), nullptr});
  for (const std::size_t index : group) {
    copies_[index] = Copy{memory, *arguments_[index].array};
    copies_[index]->elements.first += start - low;
  }
}

void HostArrays::write_back() const {
  // Pinned memory that was passed as a host array is in use until the stream is done.
  stream_.synchronize();
  for (std::size_t index = 0; index < copies_.size(); ++index) {
    if (!is_written(index)) continue;
    copy_elements(stream_, {*arguments_[index].array, nullptr}, {copies_[index]->elements, &copies_[index]->memory});
  }
  stream_.synchronize();
}

}  // namespace twinwarp::internal
