#include "device/stream.h"

#include <cstring>

#include "device/kernel.h"

namespace twinwarp::sim {
namespace {

// Up to this size, a copy from pageable memory is staged and does not wait for its stream, as with NVIDIA's driver.
constexpr std::size_t kLargestStagedCopy = 64 * 1024;

class Event final : public backend::Event {
 public:
  explicit Event(Device& device) : device_(device) {}

  std::shared_ptr<Queue::Marker> marker() const { return marker_.load(); }
  void set_marker(std::shared_ptr<Queue::Marker> marker) { marker_ = std::move(marker); }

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
  Device& device_;
  std::atomic<std::shared_ptr<Queue::Marker>> marker_;
};

class Stream final : public backend::Stream {
 public:
  explicit Stream(Device& device) : device_(device) {}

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
    } else if (memory.contains(to) && bytes <= kLargestStagedCopy && !idle()) {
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

  bool idle() override { return device_.queue().is_idle(*line_); }

  void synchronize() override {
    device_.wait([&](Queue& queue) { queue.wait_for(*line_); });
  }

 private:
  void submit(Queue::Task task) { device_.queue().submit(line_, std::move(task)); }

  Device& device_;
  std::shared_ptr<Queue::Line> line_ = std::make_shared<Queue::Line>();
};

}  // namespace

std::unique_ptr<backend::Stream> make_stream(Device& device) { return std::make_unique<Stream>(device); }

std::unique_ptr<backend::Event> make_event(Device& device) { return std::make_unique<Event>(device); }

}  // namespace twinwarp::sim
