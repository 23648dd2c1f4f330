#include "backend_sim/device/state.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend_sim/queue/fifo_order.h"
#include "backend_sim/shake/grid_shaker.h"
#include "backend_sim/shake/stream_shaker.h"
#include "support/round_up.h"

namespace twinwarp::sim::device {
namespace {

class Allocation final : public backend::Allocation {
 public:
  Allocation(DeviceState& device, Address address, MemoryKind kind) : device_(device), address_(address), kind_(kind) {}

  ~Allocation() override {
    if (may_be_in_use_) {
      device_.drain();
      if (kind_ != MemoryKind::kDevice || device_.memory().has_peers()) memory::Machine::get().drain();
      device_.output().flush();
    }
    device_.memory().release(address_);
  }

  Address address() const override { return address_; }
  void mark_unused() override { may_be_in_use_ = false; }

 private:
  DeviceState& device_;
  Address address_;
  MemoryKind kind_;
  bool may_be_in_use_ = true;
};

DeviceLimits with_memory(DeviceLimits limits, std::uint64_t bytes) {
  if (bytes != 0) limits.memory_bytes = bytes;
  return limits;
}

bool runs_one_thread_at_a_time(const backend::SimulatorOptions& options) {
  return options.shake_seed || options.is_debugged;
}

std::unique_ptr<queue::OrderPolicy> make_order_policy(queue::QueueState& queue,
                                                      std::optional<std::uint64_t> shake_seed) {
  return shake_seed ? std::make_unique<shake::StreamShaker>(queue, *shake_seed) : queue::make_fifo_order(queue);
}

}  // namespace

DeviceState::DeviceState(const model::DeviceModel& model, const backend::Options& options,
                         observe::DeviceObservers observers)
    : model_(model),
      limits_(with_memory(model.limits, options.simulator.memory_bytes)),
      observers_(std::move(observers)),
      shake_seed_(options.simulator.shake_seed),
      schedule_(runs_one_thread_at_a_time(options.simulator) ? Schedule::kThread : options.simulator.schedule),
      code_cache_(options.simulator.code_cache),
      memory_(options.ordinal, limits_.memory_bytes, options.replayed, ObserverList<memory::MemoryObserver>(observers_),
              requirements_.red_zones),
      queue_([this](queue::QueueState& queue) { return make_order_policy(queue, shake_seed_); }),
      workers_(queue_, memory_, runs_one_thread_at_a_time(options.simulator) ? 1 : options.simulator.workers,
               {options.timeout, options.show_progress, options.simulator.is_debugged}) {}

DeviceState::~DeviceState() {
  drain();
  if (memory_.has_peers()) memory::Machine::get().drain();
  output_.flush();
}

std::unique_ptr<exec::BlockOrder> DeviceState::block_order_for(const exec::Grid& grid) const {
  return shake_seed_ ? std::make_unique<shake::GridShaker>(*shake_seed_, grid) : nullptr;
}

void DeviceState::synchronize() {
  wait([](queue::Queue& queue) { queue.wait_for_all(); });
  observers_.notify(&observe::DeviceObserver::on_host_wait_for_device);
}

void DeviceState::drain() {
  queue_.drain();
  observers_.notify(&observe::DeviceObserver::on_host_wait_for_device);
}

std::unique_ptr<backend::Allocation> DeviceState::allocate(std::size_t bytes, MemoryKind kind,
                                                           memory::Visibility visibility) {
  queue_.check();
  return own(memory_.allocate(bytes, kind, visibility), kind);
}

std::unique_ptr<backend::Allocation> DeviceState::own(Address address, MemoryKind kind) {
  return std::make_unique<Allocation>(*this, address, kind);
}

std::uint64_t DeviceState::limit(backend::Limit which) {
  if (which == backend::Limit::kHeapBytes) return heap_.capacity();
  if (which == backend::Limit::kPendingLaunches) return pending_launches_;
  return which == backend::Limit::kStackBytes ? stack_bytes_.load() : output_.capacity();
}

void DeviceState::set_limit(backend::Limit which, std::uint64_t bytes) {
  synchronize();
  if (which == backend::Limit::kHeapBytes) return heap_.set_capacity(bytes);
  if (which == backend::Limit::kPendingLaunches) return pending_launches_.store(bytes);
  if (which == backend::Limit::kPrintfBytes) return output_.set_capacity(bytes);
  if (bytes > kMaxLocalBytes) {
    throw Error({Code::kInvalidValue, fmt::format("a thread cannot have a stack of {} bytes", bytes),
                 fmt::format("The limit is {} bytes.", kMaxLocalBytes)});
  }
  stack_bytes_ = round_up(bytes, 16);
}

}  // namespace twinwarp::sim::device
