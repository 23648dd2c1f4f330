// Copies between any two layouts, using the backend's contiguous and pitched copies.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/runtime/state.h"

namespace twinwarp::internal {
namespace {

// Beyond this many backend calls, staging through the host is faster.
constexpr std::size_t kMaxDirectCalls = 256;

// A copy as nested loops around a contiguous copy, with as few loops as the layouts allow.
class Plan {
 public:
  Plan(const Elements& to, const Elements& from) : to_(to.first), from_(from.first), rows_{.bytes = to.item_bytes} {
    std::vector<Loop> loops;
    for (std::size_t axis = 0; axis < to.shape.size(); ++axis) {
      if (to.shape[axis] > 1) loops.push_back(forwards({to.shape[axis], to.strides[axis], from.strides[axis]}));
    }
    std::ranges::sort(loops, {}, &Loop::to);
    for (const Loop& loop : loops) add(loop);
    extract_pitched_loop();
  }

  bool is_one_run() const { return loops_.empty() && rows_.count == 1; }
  std::size_t calls() const {
    return std::transform_reduce(loops_.begin(), loops_.end(), std::size_t{1}, std::multiplies(),
                                 [](const Loop& loop) { return loop.count; });
  }

  void submit(runtime::StreamState& stream) const {
    stream.submit([&](backend::Stream& queue) {
      visit(loops_.size(), to_, from_, [&](Address to, Address from) { queue.copy_rows(to, from, rows_); });
    });
  }

  void run_on_host() const {
    visit(loops_.size(), to_, from_, [&](Address to, Address from) {
      for (std::size_t row = 0; row < rows_.count; ++row, to += rows_.to_pitch, from += rows_.from_pitch) {
        std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), rows_.bytes);
      }
    });
  }

 private:
  struct Loop {
    std::int64_t count, to, from;  // The last two are strides.
  };

  Loop forwards(Loop loop) {
    if (loop.to >= 0) return loop;
    to_ += (loop.count - 1) * loop.to;
    from_ += (loop.count - 1) * loop.from;
    return {loop.count, -loop.to, -loop.from};
  }

  void add(Loop loop) {
    Loop* inner = loops_.empty() ? nullptr : &loops_.back();
    if (inner == nullptr && std::cmp_equal(loop.to, rows_.bytes) && loop.from == loop.to) {
      rows_.bytes *= loop.count;
    } else if (inner != nullptr && loop.to == inner->to * inner->count && loop.from == inner->from * inner->count) {
      inner->count *= loop.count;
    } else {
      loops_.push_back(loop);
    }
  }

  // Turns the longest loop whose rows are disjoint and ascending on both sides into the backend's pitched copy.
  void extract_pitched_loop() {
    const auto rows_in = [&](const Loop& loop) {
      return std::cmp_less(std::min(loop.to, loop.from), rows_.bytes) ? 0 : loop.count;
    };
    const auto best = std::ranges::max_element(loops_, {}, rows_in);
    if (best == loops_.end() || rows_in(*best) == 0) return;
    rows_.count = best->count;
    rows_.to_pitch = best->to;
    rows_.from_pitch = best->from;
    loops_.erase(best);
  }

  template <typename Copy>
  void visit(std::size_t depth, Address to, Address from, const Copy& copy) const {
    if (depth == 0) return copy(to, from);
    const Loop& loop = loops_[depth - 1];
    for (std::int64_t i = 0; i < loop.count; ++i) visit(depth - 1, to + i * loop.to, from + i * loop.from, copy);
  }

  Address to_, from_;
  backend::Rows rows_;
  std::vector<Loop> loops_;  // The innermost first.
};

// A dense host buffer whose axes have the order and direction of `model`, so that few copies are needed between them.
struct Staging {
  explicit Staging(const Elements& model)
      : bytes(model.count * model.item_bytes),
        elements(runtime::address_of(bytes.data()), model.item_bytes, model.shape) {
    std::vector<std::size_t> axes(model.shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::ranges::sort(axes, {}, [&](std::size_t axis) { return std::abs(model.strides[axis]); });
    auto stride = static_cast<std::int64_t>(model.item_bytes);
    for (const std::size_t axis : axes) elements.strides[axis] = std::exchange(stride, stride * model.shape[axis]);
    for (const std::size_t axis : axes) {
      if (model.strides[axis] < 0) elements = elements.reversed(axis);
    }
  }

  std::vector<std::byte> bytes;
  Elements elements;
};

void copy_through_host(const Stream& stream, CopyEnd to, CopyEnd from) {
  std::optional<Staging> fetched;
  if (from.memory != nullptr)
    Plan(fetched.emplace(from.elements).elements, from.elements).submit(*Access::state(stream));
  stream.synchronize();
  const Elements& source = fetched ? fetched->elements : from.elements;
  if (to.memory == nullptr) return Plan(to.elements, source).run_on_host();
  const Staging packed(to.elements);
  Plan(packed.elements, source).run_on_host();
  Plan(to.elements, packed.elements).submit(*Access::state(stream));
}

bool overlap(const Elements& one, const Elements& other) {
  return one.bounds().first < other.bounds().second && other.bounds().first < one.bounds().second;
}

// A 1D host array matches any shape of its size.
Elements shaped_like(CopyEnd end, const Elements& other) {
  const Elements& own = end.elements;
  const bool is_flat = end.memory == nullptr && own.shape.size() == 1 && own.contiguous;
  return is_flat && own.count == other.count ? own.reshaped(other.shape) : own;
}

}  // namespace

void copy_and_wait(CopyEnd to, CopyEnd from) {
  const Stream stream = Access::state(*(to.memory != nullptr ? to : from).memory)->device->default_stream();
  copy_elements(stream, to, from);
  stream.synchronize();
}

void copy_elements(const Stream& stream, CopyEnd to, CopyEnd from) {
  runtime::StreamState& state = *Access::state(stream);
  for (const Memory* memory : {to.memory, from.memory}) {
    if (memory != nullptr) state.require_device(*Access::state(*memory)->device, "array");
  }
  const Elements target = shaped_like(to, from.elements);
  const Elements source = shaped_like(from, to.elements);
  if (target.shape != source.shape) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = fmt::format("cannot copy an array of shape ({}) into one of shape ({})",
                                      fmt::join(source.shape, ", "), fmt::join(target.shape, ", "))});
  }
  if (target.count == 0) return;
  if (target.first == 0 || source.first == 0) {
    throw Error({.code = Code::kInvalidValue, .cause = "a copy was given a null pointer"});
  }
  const Plan plan(target, source);
  const bool has_host_end = to.memory == nullptr || from.memory == nullptr;
  if (!overlap(target, source) && (has_host_end ? plan.is_one_run() : plan.calls() <= kMaxDirectCalls)) {
    plan.submit(state);
  } else {
    copy_through_host(stream, {target, to.memory}, {source, from.memory});
  }
  state.device.reporter.share();  // A copy to pageable memory waits for kernels.
}

}  // namespace twinwarp::internal
