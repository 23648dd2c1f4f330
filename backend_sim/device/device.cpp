#include "device/device.h"

#include <fmt/core.h>

#include "device/module.h"
#include "device/profile.h"
#include "device/stream.h"

namespace twinwarp::sim {
namespace {

class Allocation final : public backend::Allocation {
 public:
  Allocation(Device& device, std::size_t bytes, MemoryKind kind)
      : device_(device), address_(device.memory().allocate(bytes, kind)) {}

  ~Allocation() override {
    device_.queue().drain();
    device_.output().flush();
    device_.memory().release(address_);
  }

  Address address() const override { return address_; }

 private:
  Device& device_;
  Address address_;
};

class Plugin final : public backend::Plugin {
 public:
  std::vector<DeviceLimits> devices() override { return device_profiles(); }

  std::shared_ptr<backend::Backend> open(const backend::Options& options) override { return Device::open(options); }

  std::string show_code(const backend::Image& image) override {
    return show_lifted(image, devices().front().compute_capability);
  }
};

}  // namespace

std::shared_ptr<Device> Device::open(const backend::Options& options) {
  static auto* contexts = new Handles<Device>("context");  // Still there at exit.
  if (options.borrowed_context != nullptr) return contexts->at(options.borrowed_context);
  auto device = std::make_shared<Device>(device_profiles().at(options.ordinal), options);
  device->handle_ = contexts->add(device);
  return device;
}

Device::Device(DeviceLimits limits, const backend::Options& options)
    : limits_(std::move(limits)),
      schedule_(options.schedule),
      memory_(limits_.memory_bytes),
      workers_(queue_, memory_, options.workers) {}

Device::~Device() {
  queue_.drain();
  output_.flush();
}

std::unique_ptr<backend::Allocation> Device::allocate(std::size_t bytes, MemoryKind kind) {
  queue_.check();
  return std::make_unique<Allocation>(*this, bytes, kind);
}

std::uint64_t Device::limit(backend::Limit which) {
  if (which == backend::Limit::kHeapBytes) return heap_.capacity();
  return which == backend::Limit::kStackBytes ? stack_bytes_ : printf_bytes_;
}

void Device::set_limit(backend::Limit which, std::uint64_t bytes) {
  constexpr std::uint64_t kMostStackBytes = 512 * 1024;  // A thread's local memory.
  synchronize();
  if (which == backend::Limit::kHeapBytes) return heap_.set_capacity(bytes);
  if (which == backend::Limit::kStackBytes && bytes > kMostStackBytes) {
    throw Error({Code::kInvalidValue, fmt::format("a thread cannot have a stack of {} bytes", bytes),
                 fmt::format("It may have {}.", kMostStackBytes)});
  }
  (which == backend::Limit::kStackBytes ? stack_bytes_ : printf_bytes_) = round_up(bytes, 16);
}

std::unique_ptr<backend::Module> Device::load(backend::Image image) {
  queue_.check();
  return std::make_unique<Module>(*this, image);
}

std::unique_ptr<backend::Stream> Device::create_stream(StreamKind kind) {
  queue_.check();
  return make_stream(*this, kind);
}

std::unique_ptr<backend::Event> Device::create_event() {
  queue_.check();
  return make_event(*this);
}

std::unique_ptr<backend::Stream> Device::borrow_stream(NativeHandle stream) {
  return sim::borrow_stream(*this, stream);
}

std::unique_ptr<backend::Event> Device::borrow_event(NativeHandle event) { return sim::borrow_event(*this, event); }

void Device::synchronize() {
  wait([](Queue& queue) { queue.wait_for_all(); });
}

backend::LaunchCounts Device::launch_counts() const {
  const std::lock_guard lock(counts_mutex_);
  return counts_;
}

std::uint64_t Device::count_launch(Schedule schedule) {
  const std::lock_guard lock(counts_mutex_);
  ++(schedule == Schedule::kWarp ? counts_.warp : counts_.thread);
  return counts_.warp + counts_.thread;
}

void Device::note_fallback(backend::LaunchCounts::Fallback fallback) {
  const std::lock_guard lock(counts_mutex_);
  counts_.fallbacks.push_back(std::move(fallback));
}

}  // namespace twinwarp::sim

twinwarp::backend::Plugin* twinwarp_backend_plugin() {
  static twinwarp::sim::Plugin plugin;
  return &plugin;
}
