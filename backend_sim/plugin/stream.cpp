#include "backend_sim/plugin/stream.h"

#include <atomic>
#include <cstring>

#include "backend_sim/host/write_tracker.h"
#include "backend_sim/loader/kernel.h"
#include "backend_sim/plugin/host_task.h"
#include "backend_sim/plugin/shared_event.h"

namespace twinwarp::sim::plugin {
namespace {

// Up to this size, a copy from pageable memory is staged and does not wait for its stream, as with NVIDIA's driver.
constexpr std::size_t kMaxStagedCopy = 64 * 1024;

void move_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  host::WriteTracker::expect_write({to, bytes});
  std::memmove(to, from, bytes);
}

class Event final : public backend::Event {
 public:
  explicit Event(device::DeviceState& device)
      : device_(device),
        owned_(std::make_shared<queue::StreamOrder::EventState>()),
        handle_(device.order().events.add(owned_)) {}
  Event(device::DeviceState& device, NativeHandle borrowed) : device_(device), handle_(borrowed) { state(); }

  std::shared_ptr<queue::Marker> marker() const { return state()->load(); }
  void set_marker(std::shared_ptr<queue::Marker> marker) { state()->store(std::move(marker)); }

  bool belongs_to(const device::DeviceState& device) const { return &device == &device_; }
  NativeHandle native_handle() const override { return handle_; }

  bool reached() override {
    device_.queue().check();
    const auto latest = marker();
    if (latest && !latest->is_reached) device_.queue().note_poll();
    if (latest && !device_.queue().time_of(*latest)) return false;
    note_reached(latest);
    return true;
  }

  void synchronize() override {
    const auto latest = marker();
    device_.wait([&](queue::Queue& queue) { latest ? queue.wait_for(*latest) : queue.check(); });
    note_reached(latest);
  }

  float milliseconds_since(const backend::Event& start) override {
    const auto from = static_cast<const Event&>(start).marker();
    const auto to = marker();
    if (!from || !to) throw Error({Code::kInvalidHandle, "an event was never recorded", "Record both events first."});
    const auto from_time = device_.queue().time_of(*from);
    const auto to_time = device_.queue().time_of(*to);
    if (!from_time || !to_time)
      throw Error({Code::kNotReady, "an event has not completed yet", "Wait for both events."});
    note_reached(from);
    note_reached(to);
    return std::chrono::duration<float, std::milli>(*to_time - *from_time).count();
  }

 private:
  void note_reached(const std::shared_ptr<queue::Marker>& marker) const {
    if (marker) device_.observers().notify(&observe::DeviceObserver::on_host_wait_for_event, marker->info);
  }

  std::shared_ptr<queue::StreamOrder::EventState> state() const {
    return owned_ ? owned_ : device_.order().events.at(handle_);
  }

  device::DeviceState& device_;
  std::shared_ptr<queue::StreamOrder::EventState> owned_;
  NativeHandle handle_;
};

template <typename T>
bool passes(std::byte* place, T value, backend::Word::Test test) {
  using enum backend::Word::Test;
  const T found = std::atomic_ref(*reinterpret_cast<T*>(place)).load();
  if (test == kAtLeast) return static_cast<std::make_signed_t<T>>(found - value) >= 0;
  if (test == kEqual) return found == value;
  return (test == kAnd ? found & value : ~(found | value)) != 0;
}

class Stream final : public backend::Stream {
 public:
  Stream(device::DeviceState& device, StreamKind kind)
      : device_(device), owned_(device.order().create(kind)), handle_(device.order().streams.add(owned_)) {}
  Stream(device::DeviceState& device, NativeHandle borrowed) : device_(device), handle_(borrowed) { state(); }

  NativeHandle native_handle() const override { return handle_; }

  void launch(backend::Kernel& kernel, const LaunchConfig& config, Bytes parameters) override {
    device_.queue().check();
    const auto busy = device_.queue().note_busy_host();  // A launch may compile.
    auto& own = static_cast<loader::Kernel&>(kernel);
    std::shared_ptr<queue::Launch> grid = own.make_grid(config, parameters);
    if (!device_.needs_exact_addresses()) own.read_only_cache().separate_inputs(*grid, device_.memory());
    device_.memory().expect_launch(parameters, std::min(grid->blocks, UINT64_MAX / grid->threads) * grid->threads);
    const auto turn = take_turn();
    notify(&observe::DeviceObserver::on_launch, grid->info, parameters);
    submit(std::move(grid));
  }

  void copy(Address to, Address from, std::size_t bytes) override {
    const memory::AddressSpace& memory = device_.memory();
    std::byte* target = memory.locate_known(to, bytes);
    const std::byte* source = memory.locate_known(from, bytes);
    if (target != nullptr) device_.memory().huge_pages().expect_dense({target, bytes});
    const bool to_pageable = target == nullptr;
    const bool can_stage = !to_pageable && bytes <= kMaxStagedCopy;
    if (target != nullptr && source != nullptr) {
      const auto turn = take_turn();
      submit(queue::Call{observed_copy(to, from, bytes, [=] { move_bytes(target, source, bytes); })});
      return;
    }
    if (target == nullptr) target = reinterpret_cast<std::byte*>(to);
    if (source == nullptr) source = reinterpret_cast<const std::byte*>(from);
    device_.order().order_with_legacy(*state());
    if (can_stage && !device_.order().is_idle(*state())) {
      const auto turn = take_turn();
      submit(queue::Call{observed_copy(to, from, bytes, [target, staged = std::vector(source, source + bytes)] {
        move_bytes(target, staged.data(), staged.size());
      })});
      return;
    }
    // A GPU's driver waits for the stream before it stages a long copy, and may return before the last bytes land.
    if (!to_pageable && !can_stage && !device_.observers().empty()) synchronize();
    const auto work = observed_copy(to, from, bytes, [=] { move_bytes(target, source, bytes); });
    wait_for_work();
    work();
    if (to_pageable) notify(&observe::DeviceObserver::on_host_wait_for_stream);
  }

  void fill(Address to, Bytes pattern, std::size_t count) override {
    std::byte* target = device_.memory().locate_on_device(to, pattern.size() * count);
    if (target == nullptr || to % pattern.size() != 0) {
      throw Error({Code::kInvalidValue, "the memory to fill is not device memory, or not aligned to the pattern",
                   "Pass an aligned address from an allocation of this device."});
    }
    std::uint32_t word = 0;
    std::memcpy(&word, pattern.data(), pattern.size());
    const host::ByteSpan run(target, pattern.size() * count);
    const auto turn = take_turn();
    if (word == 0) {
      const host::Backing backing = device_.memory().backing_of(to, target);
      return submit(
          queue::Call{observed_copy(to, std::nullopt, run.size(), [=] { host::fill_with_zeros(run, backing); })});
    }
    device_.memory().huge_pages().expect_dense(run);
    submit(queue::Call{
        observed_copy(to, std::nullopt, pattern.size() * count, [target, word, count, size = pattern.size()] {
          host::WriteTracker::expect_write({target, size * count});
          if (size == 1) std::memset(target, static_cast<int>(word), count);
          if (size == 2) std::fill_n(reinterpret_cast<std::uint16_t*>(target), count, word);
          if (size == 4) std::fill_n(reinterpret_cast<std::uint32_t*>(target), count, word);
        })});
  }

  void call_host(std::function<void()> function) override {
    notify(&observe::DeviceObserver::on_host_function, function);
    submit(queue::Call{std::move(function), /*may_block=*/true});
  }

  void run_task(std::shared_ptr<const backend::HostTask> task) override {
    device_.queue().check();
    if (task->on_submitter && device_.observers().empty()) {
      wait_for_work_so_far();
      for (const queue::Call& call : calls_for(device_, state()->info, task)) call.function();
      return device_.queue().check();
    }
    {
      const auto turn = take_turn(task->may_wait);
      for (queue::Call& call : calls_for(device_, state()->info, task)) submit(std::move(call));
    }
    if (task->on_submitter) wait_for_work_so_far();
  }

  void record(backend::Event& event) override {
    if (auto* shared = dynamic_cast<SharedEvent*>(&event)) {
      device_.queue().check();
      return submit(queue::Call{shared->begin_record()});
    }
    auto marker = std::make_shared<queue::Marker>();
    notify(&observe::DeviceObserver::on_event_record, marker->info);
    submit(queue::Signal{marker});
    static_cast<Event&>(event).set_marker(std::move(marker));
  }

  void wait(backend::Event& event) override {
    if (auto* shared = dynamic_cast<SharedEvent*>(&event)) return wait_for_unknown_work(shared->latest_record());
    auto marker = static_cast<Event&>(event).marker();
    if (!marker) return;
    notify(&observe::DeviceObserver::on_stream_wait, marker->info);
    if (static_cast<Event&>(event).belongs_to(device_)) return submit(queue::Await{std::move(marker)});
    wait_until([marker] { return marker->is_reached.load(); });
  }

  void write_word(const backend::Word& word) override {
    device_.observers().notify(&observe::DeviceObserver::on_other_write, word.address, word.bytes);
    observe::Work work = [word, place = device_.memory().locate(word.address, word.bytes)] {
      if (word.bytes == 8) return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(place)).store(word.value);
      std::atomic_ref(*reinterpret_cast<std::uint32_t*>(place)).store(word.value);
    };
    notify(&observe::DeviceObserver::on_signal, word.address, work);
    submit(queue::Call{std::move(work)});
  }

  void wait_for_word(const backend::Word& word, backend::Word::Test test) override {
    wait_for_unknown_work([word, test, place = device_.memory().locate(word.address, word.bytes)] {
      return word.bytes == 8 ? passes(place, word.value, test) : passes<std::uint32_t>(place, word.value, test);
    });
  }

  bool idle() override {
    device_.queue().note_poll();
    const bool is_idle = device_.order().is_idle(*state());
    if (is_idle) notify(&observe::DeviceObserver::on_host_wait_for_stream);
    return is_idle;
  }

  void synchronize() override {
    wait_for_work();
    notify(&observe::DeviceObserver::on_host_wait_for_stream);
  }

  template <class Event>
  void note_in_order(Event event, Address start) {
    observe::Work work;
    const auto turn = take_turn();
    notify(event, start, work);
    if (work) submit(queue::Call{std::move(work)});
  }

  void note_early_start() const { notify(&observe::DeviceObserver::on_allow_early_start); }

  void note_piece(Address start, std::size_t bytes) {
    observe::Work work;
    const auto turn = take_turn();
    notify(&observe::DeviceObserver::on_add_piece, start, bytes, work);
    if (work) device_.order().is_idle(*state()) ? work() : submit(queue::Call{std::move(work)});
  }

  void submit(queue::Task task) {
    const auto stream = state();
    device_.order().order_with_legacy(*stream);
    device_.queue().submit(stream->tasks, std::move(task));
  }

 private:
  std::shared_ptr<queue::StreamOrder::StreamState> state() const {
    return owned_ ? owned_ : device_.order().find(handle_);
  }

  // Threads may share a stream. Observers must see their work in the queue's order, and a task's calls stay together.
  std::unique_lock<std::mutex> take_turn(bool has_several_calls = false) const {
    if (device_.observers().empty() && !has_several_calls) return {};
    return std::unique_lock(device_.submission_mutex());
  }

  template <class Event, class... Arguments>
  void notify(Event event, Arguments&... arguments) const {
    if (!device_.observers().empty()) device_.observers().notify(event, state()->info, arguments...);
  }

  observe::Work observed_copy(Address to, std::optional<Address> from, std::size_t bytes, observe::Work work) const {
    const observe::CopyInfo copy{to, from, bytes};
    notify(&observe::DeviceObserver::on_copy, copy, work);
    return work;
  }

  void wait_for_work() {
    device_.wait([&](queue::Queue&) { device_.order().wait_for(*state()); });
  }

  // Other threads may keep the stream busy.
  void wait_for_work_so_far() {
    const auto marker = std::make_shared<queue::Marker>();
    submit(queue::Signal{marker});
    device_.wait([&](queue::Queue& queue) { queue.wait_for(*marker); });
  }

  void wait_for_unknown_work(std::function<bool()> holds) {
    notify(&observe::DeviceObserver::on_listen);
    wait_until(std::move(holds));
    if (device_.observers().empty()) return;
    submit(queue::Call{
        [&observers = device_.observers()] { observers.notify(&observe::DeviceObserver::on_external_wait); }});
  }

  void wait_until(std::function<bool()> holds) {
    submit(queue::Call{[] {}, /*may_block=*/true, std::move(holds)});
  }

  device::DeviceState& device_;
  std::shared_ptr<queue::StreamOrder::StreamState> owned_;
  NativeHandle handle_;
};

}  // namespace

std::unique_ptr<backend::Stream> make_stream(device::DeviceState& device, StreamKind kind) {
  return std::make_unique<Stream>(device, kind);
}

void note_allocate_async(backend::Stream& stream, Address start) {
  static_cast<Stream&>(stream).note_in_order(&observe::DeviceObserver::on_allocate_async, start);
}

void note_free_async(backend::Stream& stream, Address start) {
  static_cast<Stream&>(stream).note_in_order(&observe::DeviceObserver::on_free_async, start);
}

void note_early_start(backend::Stream& stream) { static_cast<Stream&>(stream).note_early_start(); }

void note_piece(backend::Stream& stream, Address start, std::size_t bytes) {
  static_cast<Stream&>(stream).note_piece(start, bytes);
}

std::unique_ptr<backend::Event> make_event(device::DeviceState& device) { return std::make_unique<Event>(device); }

std::unique_ptr<backend::Stream> borrow_stream(device::DeviceState& device, NativeHandle handle) {
  return std::make_unique<Stream>(device, handle);
}

std::unique_ptr<backend::Event> borrow_event(device::DeviceState& device, NativeHandle handle) {
  return std::make_unique<Event>(device, handle);
}

}  // namespace twinwarp::sim::plugin
