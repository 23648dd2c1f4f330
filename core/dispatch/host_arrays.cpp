#include "core/dispatch/host_arrays.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "core/dispatch/array_argument.h"
#include "twinwarp/device.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::dispatch {
namespace {

// The alignment of an allocation, which suffices for any element.
constexpr Address kAlignment = 256;

// A bounded subset-sum problem: each step may be taken up to a number of times.
class Sums {
 public:
  void add(std::uint64_t step, std::uint64_t times) {
    if (step != 0 && times != 0) times_[step] += times;
  }

  // The problem is NP-hard, so after `effort` tries this conservatively returns true.
  bool may_reach(std::uint64_t sum, std::uint64_t effort) const { return search(times_.begin(), sum, effort); }

 private:
  using Times = std::map<std::uint64_t, std::uint64_t, std::greater<>>;

  bool search(Times::const_iterator next, std::uint64_t sum, std::uint64_t& effort) const {
    if (next == times_.end()) return sum == 0;
    const auto [step, max] = *next++;
    std::uint64_t rest = 0, divisor = step;
    for (auto other = next; other != times_.end(); ++other) {
      rest += other->first * other->second;
      divisor = std::gcd(divisor, other->first);
    }
    if (sum % divisor != 0) return false;
    for (std::uint64_t times = sum > rest ? (sum - rest - 1) / step + 1 : 0; times <= std::min(max, sum / step);
         ++times) {
      if (effort == 0) return true;
      --effort;
      if (search(next, sum - times * step, effort)) return true;
    }
    return false;
  }

  Times times_;
};

// Two views share a byte if steps up from the start of one and steps down from the end of the other can meet.
bool overlap(const Elements& one, const Elements& other) {
  if (one.count == 0 || other.count == 0) return false;
  if (one.bounds().first >= other.bounds().second || other.bounds().first >= one.bounds().second) return false;
  Sums sums;
  for (const Elements* view : {&one, &other}) {
    sums.add(1, view->item_bytes - 1);
    for (std::size_t axis = 0; axis < view->shape.size(); ++axis) {
      if (view->shape[axis] > 1) sums.add(std::abs(view->strides[axis]), view->shape[axis] - 1);
    }
  }
  constexpr std::uint64_t kMinEffort = 1 << 16;
  return sums.may_reach(other.bounds().second - 1 - one.bounds().first, kMinEffort + one.count + other.count);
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
             (order_of(formals[index]) == signature::Order::kLeft) ==
                 (order_of(formals[other]) == signature::Order::kLeft);
    };
    if (std::ranges::all_of(group, is_alike)) {
      send_packed(group);
    } else {
      send_in_place(group);
    }
  }
}

bool HostArrays::is_written(std::size_t index) const {
  const Transfer transfer = arguments_[index].transfer;
  return is_host_array(arguments_[index]) && (transfer == Transfer::kInOut || transfer == Transfer::kOut) &&
         !formals_[index].is_const;
}

void HostArrays::require_unchanged(std::size_t index) const {
  const Elements& host = *arguments_[index].array;
  const auto packed = [&](CopyEnd from) {
    std::vector<std::byte> bytes(host.count * host.item_bytes);
    copy_elements(stream_, {Elements(reinterpret_cast<Address>(bytes.data()), host.item_bytes, host.shape), nullptr},
                  from);
    stream_.synchronize();
    return bytes;
  };
  if (packed({copies_[index]->elements, &copies_[index]->memory}) == packed({host, nullptr})) return;
  throw Error({.code = Code::kInvalidValue,
               .cause = fmt::format("the kernel wrote to argument {}, which is a read-only array", index + 1),
               .remedy = "Pass a writable array, such as a copy."});
}

// Whether the two arrays overlap, and at least one is written back.
bool HostArrays::are_tied(std::size_t one, std::size_t other) const {
  const auto [first, second] = std::minmax(one, other);  // So that the result is symmetric.
  return one != other && (is_written(one) || is_written(other)) &&
         overlap(*arguments_[first].array, *arguments_[second].array);
}

// Returns the array, and every array that is transitively tied to it.
std::vector<std::size_t> HostArrays::sharing_memory_with(std::size_t index) const {
  std::vector<std::size_t> group = {index};
  for (std::size_t next = 0; next < group.size(); ++next) {
    const std::size_t member = group[next];
    for (std::size_t other = 0; other < arguments_.size(); ++other) {
      if (!is_host_array(arguments_[other]) || std::ranges::count(group, other) != 0) continue;
      if (are_tied(member, other)) group.push_back(other);
    }
  }
  return group;
}

void HostArrays::send_packed(std::span<const std::size_t> group) {
  const Elements& host = *arguments_[group.front()].array;
  const Memory memory = stream_.device().allocate(host.count * host.item_bytes);
  const Elements packed = order_of(formals_[group.front()]) == signature::Order::kLeft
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
    copies_[index]->overlapped =
        *std::ranges::find_if(group, [&](std::size_t other) { return are_tied(index, other); });
  }
}

void HostArrays::write_back() const {
  // Pinned memory that was passed as a host array is in use until the stream is done.
  stream_.synchronize();
  // A read-only array changes with a written one that it overlaps, so it is compared last.
  std::vector<std::size_t> overlapping;
  for (std::size_t index = 0; index < copies_.size(); ++index) {
    const Argument& argument = arguments_[index];
    if (!is_host_array(argument) || argument.transfer != Transfer::kReadOnly || formals_[index].is_const) continue;
    sharing_memory_with(index).size() == 1 ? require_unchanged(index) : overlapping.push_back(index);
  }
  for (std::size_t index = 0; index < copies_.size(); ++index) {
    if (!is_written(index)) continue;
    copy_elements(stream_, {*arguments_[index].array, nullptr}, {copies_[index]->elements, &copies_[index]->memory});
  }
  stream_.synchronize();
  for (const std::size_t index : overlapping) require_unchanged(index);
}

}  // namespace twinwarp::internal::dispatch
