#include "device/stream.h"

#include <cstring>

#include "device/kernel.h"

namespace twinwarp::sim {
namespace {

// Up to this size, a copy from pageable memory is staged and does not wait for its stream, as with NVIDIA's driver.
constexpr std::size_t kLargestStagedCopy = 64 * 1024;

class Event final : public backend::Event {
 public:
  explicit Event(Device& device)
      : device_(device),
        owned_(std::make_shared<StreamOrder::EventState>()),
        handle_(device.order().events.add(owned_)) {}
  Event(Device& device, NativeHandle borrowed) : device_(device), handle_(borrowed) { state(); }

  std::shared_ptr<Queue::Marker> marker() const { return state()->load(); }
  void set_marker(std::shared_ptr<Queue::Marker> marker) { state()->store(std::move(marker)); }

  NativeHandle native_handle() const override { return handle_; }

  bool reached() override {
    device_.queue().check();
    const auto latest = marker();
    return !latest || device_.queue().time_of(*latest);
  }

  void synchronize() override {
    const auto latest = marker();
    device_.wait([&](Queue& queue) { latest ? queue.wait_for(*latest) : queue.check(); });
  }

  float milliseconds_since(const backend::Event& start) override {
    const auto from = static_cast<const Event&>(start).marker();
    const auto to = marker();
    if (!from || !to) throw Error({Code::kInvalidHandle, "an event was never recorded", "Record both events first."});
    const auto from_time = device_.queue().time_of(*from);
    const auto to_time = device_.queue().time_of(*to);
    if (!from_time || !to_time) throw Error({Code::kNotReady, "an event is not reached yet", "Wait for both events."});
    return std::chrono::duration<float, std::milli>(*to_time - *from_time).count();
  }

 private:
  std::shared_ptr<StreamOrder::EventState> state() const {
    return owned_ ? owned_ : device_.order().events.at(handle_);
  }

  Device& device_;
  std::shared_ptr<StreamOrder::EventState> owned_;
  NativeHandle handle_;
};

class Stream final : public backend::Stream {
 public:
  Stream(Device& device, StreamKind kind)
      : device_(device), owned_(device.order().create(kind)), handle_(device.order().streams.add(owned_)) {}
  Stream(Device& device, NativeHandle borrowed) : device_(device), handle_(borrowed) { state(); }

  NativeHandle native_handle() const override { return handle_; }

  void launch(backend::Kernel& kernel, const LaunchConfig& config, Bytes parameters) override {
    device_.queue().check();
    submit(static_cast<Kernel&>(kernel).make_grid(config, parameters));
  }

  void copy(Address to, Address from, std::size_t bytes) override {
    const AddressSpace& memory = device_.memory();
    std::byte* target = memory.locate(to, bytes);
    const std::byte* source = memory.locate(from, bytes);
    if (memory.contains(to) && memory.contains(from)) {
      submit(Queue::Call{[=] { std::memmove(target, source, bytes); }});
      return;
    }
    device_.order().take_turn(*state());
    if (memory.contains(to) && bytes <= kLargestStagedCopy && !idle()) {
      submit(
          Queue::Call{[target, staged = std::vector(source, source + bytes)] { std::ranges::copy(staged, target); }});
    } else {
      synchronize();
      std::memmove(target, source, bytes);
    }
  }

  void fill(Address to, Bytes pattern, std::size_t count) override {
    if (!device_.memory().contains(to) || to % pattern.size() != 0) {
      throw Error({Code::kInvalidValue, "the memory to fill is not device memory, or not aligned to the pattern",
                   "Pass an aligned address from an allocation of this device."});
    }
    std::byte* target = device_.memory().locate(to, pattern.size() * count);
    std::uint32_t word = 0;
    std::memcpy(&word, pattern.data(), pattern.size());
    submit(Queue::Call{[target, word, count, size = pattern.size()] {
      if (size == 1) std::memset(target, static_cast<int>(word), count);
      if (size == 2) std::fill_n(reinterpret_cast<std::uint16_t*>(target), count, word);
      if (size == 4) std::fill_n(reinterpret_cast<std::uint32_t*>(target), count, word);
    }});
  }

  void call_host(std::function<void()> function) override {
    submit(Queue::Call{std::move(function), /*may_block=*/true});
  }

  void record(backend::Event& event) override {
    auto marker = std::make_shared<Queue::Marker>();
    submit(Queue::Signal{marker});
    static_cast<Event&>(event).set_marker(std::move(marker));
  }

  void wait(backend::Event& event) override {
    if (auto marker = static_cast<Event&>(event).marker()) submit(Queue::Await{std::move(marker)});
  }

  bool idle() override { return device_.order().is_idle(*state()); }

  void synchronize() override {
    device_.wait([&](Queue&) { device_.order().wait_for(*state()); });
  }

 private:
  std::shared_ptr<StreamOrder::StreamState> state() const { return owned_ ? owned_ : device_.order().find(handle_); }

  void submit(Queue::Task task) {
    const auto stream = state();
    device_.order().take_turn(*stream);
    device_.queue().submit(stream->line, std::move(task));
  }

  Device& device_;
  std::shared_ptr<StreamOrder::StreamState> owned_;
  NativeHandle handle_;
};

}  // namespace

std::unique_ptr<backend::Stream> make_stream(Device& device, StreamKind kind) {
  return std::make_unique<Stream>(device, kind);
}

std::unique_ptr<backend::Event> make_event(Device& device) { return std::make_unique<Event>(device); }

std::unique_ptr<backend::Stream> borrow_stream(Device& device, NativeHandle handle) {
  return std::make_unique<Stream>(device, handle);
}

std::unique_ptr<backend::Event> borrow_event(Device& device, NativeHandle handle) {
  return std::make_unique<Event>(device, handle);
}

}  // namespace twinwarp::sim
