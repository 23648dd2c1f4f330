#include "twinwarp/stream.h"

#include <fmt/format.h>

#include "core/findings/shared_report.h"
#include "core/raw/host_task.h"
#include "core/raw/raw.h"
#include "core/runtime/program_device.h"
#include "core/runtime/state.h"

namespace twinwarp::internal::runtime {
namespace {

void check_range(DeviceState& device, Address start, std::size_t bytes) {
  if (start == 0) throw Error({.code = Code::kInvalidValue, .cause = "a copy or fill was given a null pointer"});
  if (const auto memory = device.allocations.find(start)) require_within(*memory, start - memory->address, bytes);
}

// Returns the memory's address, after checking that it has `bytes` and belongs to the stream's device.
Address start_of(const Memory& memory, std::size_t bytes, const StreamState& stream) {
  const MemoryState& state = *Access::state(memory);
  stream.require_device(*state.device, "memory");
  require_within(state, 0, bytes);
  return state.address;
}

}  // namespace

void throw_other_device(std::string_view what) {
  throw Error(
      {.code = Code::kInvalidHandle,
       .cause = fmt::format("the {} belongs to another Device", what),
       .remedy = "Use it only with the Device that created it. Each call of Device::open creates a separate Device."});
}

}  // namespace twinwarp::internal::runtime

namespace twinwarp::internal::raw {

void copy(const Stream& stream, Address to, Address from, std::size_t bytes) {
  if (bytes == 0) return;
  runtime::StreamState& state = *Access::state(stream);
  runtime::check_range(state.device, to, bytes);
  runtime::check_range(state.device, from, bytes);
  state.submit([&](backend::Stream& queue) { queue.copy(to, from, bytes); });
  state.device.reporter.share();  // A copy to pageable memory waits for kernels.
}

void run_task(const Stream& stream, const std::shared_ptr<const backend::HostTask>& task) {
  Access::state(stream)->submit([&](backend::Stream& queue) { queue.run_task(task); });
  if (!task->name.empty()) findings::share_host_task(task->name);
  if (task->on_submitter) task->on_submitter();
}

void fill(const Stream& stream, Address to, Bytes pattern, std::size_t count) {
  if (count == 0) return;
  const std::size_t width = pattern.size();
  std::size_t bytes = 0;
  if ((width != 1 && width != 2 && width != 4) || to % width != 0 || __builtin_mul_overflow(count, width, &bytes)) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = fmt::format("cannot fill {} values of {} bytes at {:#x}", count, width, to),
                 .remedy = "The value size must be 1, 2 or 4 bytes, and the address must be aligned to it."});
  }
  runtime::StreamState& state = *Access::state(stream);
  runtime::check_range(state.device, to, bytes);
  state.submit([&](backend::Stream& queue) { queue.fill(to, pattern, count); });
}

}  // namespace twinwarp::internal::raw

namespace twinwarp {

using internal::Access;
using internal::runtime::start_of;

bool Event::reached() const {
  bool reached = false;
  state_->device->watch_and_share([&] { reached = state_->event->reached(); });
  return reached;
}

void Event::synchronize() const {
  state_->device->watch_and_share([&] { state_->event->synchronize(); });
  ++internal::runtime::finished_waits;
}

float Event::milliseconds_since(const Event& start) const {
  if (state_->device != start.state_->device) internal::runtime::throw_other_device("event");
  return state_->device->watch([&] { return state_->event->milliseconds_since(*start.state_->event); });
}

NativeHandle Event::native_handle() const { return internal::runtime::handle_of(*state_); }
bool Event::is_borrowed() const { return state_->borrowed; }

Device Stream::device() const { return Access::make<Device>(state_->device.shared_from_this()); }

void Stream::copy(const Memory& to, const Memory& from) const {
  internal::raw::copy(*this, start_of(to, from.size(), *state_), start_of(from, from.size(), *state_), from.size());
}

void Stream::copy(const Memory& to, Bytes from) const {
  internal::raw::copy(*this, start_of(to, from.size(), *state_), internal::runtime::address_of(from.data()),
                      from.size());
}

void Stream::copy(std::span<std::byte> to, const Memory& from) const {
  internal::raw::copy(*this, internal::runtime::address_of(to.data()), start_of(from, to.size(), *state_), to.size());
}

void Stream::fill(const Memory& to, std::byte value) const {
  internal::raw::fill(*this, start_of(to, to.size(), *state_), {&value, 1}, to.size());
}

void Stream::call_host(std::function<void()> function) const {
  if (!function) throw Error({.code = Code::kInvalidValue, .cause = "the host function is empty"});
  state_->submit([&](backend::Stream& queue) { queue.call_host(std::move(function)); });
}

void Stream::record(const Event& event) const {
  const internal::runtime::EventState& point = *Access::state(event);
  state_->require_device(*point.device, "event");
  state_->submit([&](backend::Stream& queue) { queue.record(*point.event); });
}

void Stream::wait(const Event& event) const {
  const internal::runtime::EventState& point = *Access::state(event);
  if (point.device->kind != state_->device.kind) internal::runtime::throw_other_device("event");
  state_->submit([&](backend::Stream& queue) { queue.wait(*point.event); });
}

bool Stream::idle() const {
  bool idle = false;
  state_->device.watch_and_share([&] { state_->use([&](backend::Stream& queue) { idle = queue.idle(); }); });
  return idle;
}

void Stream::synchronize() const {
  state_->device.watch_and_share([&] { state_->use([](backend::Stream& queue) { queue.synchronize(); }); });
  ++internal::runtime::finished_waits;
}

NativeHandle Stream::native_handle() const { return internal::runtime::handle_of(*state_); }
bool Stream::is_borrowed() const { return state_->borrowed; }

}  // namespace twinwarp
