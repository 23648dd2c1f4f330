#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "backend_sim/device/kernel_uses.h"
#include "backend_sim/exec/services.h"
#include "backend_sim/host/own_stack.h"
#include "backend_sim/host/task_pool.h"
#include "backend_sim/queue/queue.h"
#include "backend_sim/queue/stream_order.h"
#include "backend_sim/queue/workers.h"
#include "core/backend_api/backend.h"

namespace twinwarp::sim::device {

// The parts of one simulated device, which its modules, streams and allocations share.
class DeviceState final : public exec::DeviceServices {
 public:
  DeviceState(const model::DeviceModel& model, const backend::Options& options, observe::DeviceObservers observers);
  ~DeviceState();

  const DeviceLimits& limits() const override { return limits_; }
  std::uint64_t limit(backend::Limit which) override;
  void set_limit(backend::Limit which, std::uint64_t bytes);
  memory::AddressSpace& memory() override { return memory_; }
  memory::Heap& heap() override { return heap_; }
  memory::TextureTable& textures() override { return textures_; }
  exec::PrintfBuffer& output() override { return output_; }
  const observe::DeviceObservers& observers() const override { return observers_; }
  void fail(const Error& error) override { queue_.fail(error); }
  bool has_failed() const override { return queue_.has_failed(); }

  const model::DeviceModel& model() const { return model_; }
  const lift::Instrumenters& instrumenters() const { return instrumenters_; }
  // Whether the checks or a shaken order are looking for races.
  bool needs_exact_addresses() const { return requirements_.exact_addresses || shake_seed_; }
  Schedule schedule() const { return schedule_; }
  const backend::CodeCache* code_cache() const { return code_cache_.get(); }
  std::size_t worker_count() const { return workers_.count(); }
  std::mutex& submission_mutex() { return submission_mutex_; }
  queue::Queue& queue() { return queue_; }
  queue::StreamOrder& order() { return order_; }
  // Returns null for the default order.
  std::unique_ptr<exec::BlockOrder> block_order_for(const exec::Grid& grid) const;

  // Calls `wait`, and then flushes what kernels have printed, even if one has failed.
  template <class Wait>
  void wait(const Wait& wait) {
    try {
      wait(queue_);
    } catch (const Error&) {
      output_.flush();
      throw;
    }
    output_.flush();
  }
  void synchronize();
  // Waits for all work, even after a fault.
  void drain();
  void interrupt(const Error& reason) { workers_.interrupt(reason); }

  std::unique_ptr<backend::Allocation> allocate(std::size_t bytes, MemoryKind kind, memory::Visibility visibility);
  // Takes ownership of an allocation of `memory()`.
  std::unique_ptr<backend::Allocation> own(Address address, MemoryKind kind);

  KernelUses& kernel_uses() { return kernel_uses_; }
  const KernelUses& kernel_uses() const { return kernel_uses_; }
  host::TaskPool& compilers() { return compilers_; }

 private:
  const model::DeviceModel& model_;
  DeviceLimits limits_;  // The model's, with the memory size that the options ask for.
  observe::DeviceObservers observers_;
  observe::Requirements requirements_ = requirements_of(observers_);
  lift::Instrumenters instrumenters_ = instrumenters_of(observers_);
  std::optional<std::uint64_t> shake_seed_;
  Schedule schedule_;
  std::shared_ptr<const backend::CodeCache> code_cache_;
  memory::AddressSpace memory_;
  memory::Heap heap_{memory_, requirements_.red_zones};
  // CUDA's defaults.
  std::atomic<std::uint64_t> stack_bytes_ = 1024, pending_launches_ = 2048;
  memory::TextureTable textures_;
  exec::PrintfBuffer output_{limits_};
  KernelUses kernel_uses_;
  queue::Queue queue_;
  queue::StreamOrder order_{queue_};
  queue::Workers workers_;
  std::mutex submission_mutex_;
  host::TaskPool compilers_{host::max_own_stacks()};
};

}  // namespace twinwarp::sim::device
