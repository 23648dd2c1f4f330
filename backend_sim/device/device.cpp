#include "backend_sim/device/device.h"

#include <fmt/core.h>

#include "backend_sim/check/checker.h"
#include "backend_sim/check/instrument/instrumenter.h"
#include "backend_sim/device/module.h"
#include "backend_sim/device/stream.h"
#include "backend_sim/device/virtual_memory.h"
#include "backend_sim/model/device_model.h"

namespace twinwarp::sim {
namespace {

class Allocation final : public backend::Allocation {
 public:
  Allocation(Device& device, Address address, MemoryKind kind) : device_(device), address_(address), kind_(kind) {}

  ~Allocation() override {
    if (may_be_in_use_) {
      device_.drain();
      if (kind_ != MemoryKind::kDevice || device_.memory().has_visitors()) Machine::get().drain();
      device_.output().flush();
    }
    device_.memory().release(address_);
  }

  Address address() const override { return address_; }
  void mark_unused() override { may_be_in_use_ = false; }

 private:
  Device& device_;
  Address address_;
  MemoryKind kind_;
  bool may_be_in_use_ = true;
};

class Plugin final : public backend::Plugin {
 public:
  std::vector<DeviceLimits> devices() override {
    std::vector<DeviceLimits> limits;
    for (const model::DeviceModel& model : model::device_models()) limits.push_back(model.limits);
    return limits;
  }

  std::shared_ptr<backend::Backend> open(const backend::Options& options) override { return Device::open(options); }

  backend::VirtualMemory& virtual_memory(std::uint64_t device_bytes) override {
    return sim::virtual_memory(device_bytes);
  }

  std::string show_code(const backend::Image& image) override {
    return show_lifted(image, model::device_models().front());
  }
};

}  // namespace

std::shared_ptr<Device> Device::open(const backend::Options& options) {
  static auto* contexts = new Handles<Device>("context");  // Still there at exit.
  if (options.borrowed_context != nullptr) return contexts->at(options.borrowed_context);
  DeviceLimits limits = model::device_models().at(options.model).limits;
  if (options.memory_bytes != 0) limits.memory_bytes = options.memory_bytes;
  // In a forked child, the destructor would wait for threads that are not there.
  const std::shared_ptr<Device> device(new Device(std::move(limits), options), [](Device* unused) {
    if (!unused->queue_.is_inherited()) delete unused;
  });
  Machine::get().add(std::shared_ptr<Queue>(device, &device->queue_));
  device->handle_ = contexts->add(device);
  return device;
}

Device::Device(DeviceLimits limits, const backend::Options& options)
    : model_(model::device_models()[options.model]),
      limits_(std::move(limits)),
      checks_(options.checks),
      shake_seed_(options.shake_seed),
      schedule_(checks_ || shake_seed_ ? Schedule::kThread : options.schedule),
      code_cache_(options.code_cache),
      memory_(options.ordinal, limits_.memory_bytes, options.replayed, checks_.has_value()),
      queue_(shake_seed_),
      workers_(queue_, memory_, checks_ || shake_seed_ ? 1 : options.workers,
               {options.timeout, options.show_progress}) {
  if (!checks_) return;
  check::Checker::get();
  instrumenters_.push_back(check::instrument::make_instrumenter());
}

void Device::drain() {
  queue_.drain();
  if (checks_) check::Checker::get().timeline.host_waits(order_.clocks);
}

Device::~Device() {
  drain();
  if (memory_.has_visitors()) Machine::get().drain();
  output_.flush();
}

std::unique_ptr<backend::Allocation> Device::allocate(std::size_t bytes, MemoryKind kind) {
  using enum check::Object::Kind;
  auto allocation = allocate_opaque(bytes, kind);
  if (checks_)
    check::Checker::get().add_object(allocation->address(), bytes, kind == MemoryKind::kDevice ? kDevice : kHosts);
  return allocation;
}

std::unique_ptr<backend::Allocation> Device::allocate_opaque(std::size_t bytes, MemoryKind kind) {
  queue_.check();
  return own(memory_.allocate(bytes, kind), kind);
}

std::unique_ptr<backend::Allocation> Device::own(Address address, MemoryKind kind) {
  return std::make_unique<Allocation>(*this, address, kind);
}

std::uint64_t Device::free_memory() {
  queue_.check();
  return memory_.free_bytes();
}

std::uint64_t Device::limit(backend::Limit which) {
  if (which == backend::Limit::kHeapBytes) return heap_.capacity();
  if (which == backend::Limit::kPendingLaunches) return pending_launches_;
  return which == backend::Limit::kStackBytes ? stack_bytes_.load() : output_.capacity();
}

void Device::set_limit(backend::Limit which, std::uint64_t bytes) {
  synchronize();
  if (which == backend::Limit::kHeapBytes) return heap_.set_capacity(bytes);
  if (which == backend::Limit::kPendingLaunches) return pending_launches_.store(bytes);
  if (which == backend::Limit::kPrintfBytes) return output_.set_capacity(bytes);
  if (bytes > kMaxLocalBytes) {
    throw Error({Code::kInvalidValue, fmt::format("a thread cannot have a stack of {} bytes", bytes),
                 fmt::format("It may have {}.", kMaxLocalBytes)});
  }
  stack_bytes_ = round_up(bytes, 16);
}

std::unique_ptr<backend::Module> Device::load(backend::Image image) {
  queue_.check();
  const auto busy = queue_.note_busy_host();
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
  if (checks_) check::Checker::get().timeline.host_waits(order_.clocks);
}

std::optional<Device::History> Device::history_of(Address address) {
  if (!checks_) return std::nullopt;
  const std::lock_guard lock(check::Checker::get());
  const check::Object* object = check::Checker::get().objects.at_or_before(address);
  if (object == nullptr || !object->holds(address, 1)) return std::nullopt;
  return History{object->start, object->bytes, object->allocated, object->freed ? object->freed : object->retired};
}

void Device::retire(backend::Stream& stream, Address start) {
  if (checks_) submit_checked_free(stream, start);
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
  // A module may be loaded any number of times.
  if (std::ranges::count(counts_.fallbacks, fallback) == 0) counts_.fallbacks.push_back(std::move(fallback));
}

}  // namespace twinwarp::sim

twinwarp::backend::Plugin* twinwarp_backend_plugin() {
  static twinwarp::sim::Plugin plugin;
  return &plugin;
}
