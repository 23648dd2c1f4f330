#pragma once

#include <atomic>
#include <mutex>

#include "backend_sim/device/address_space.h"
#include "backend_sim/device/heap.h"
#include "backend_sim/device/output.h"
#include "backend_sim/device/queue.h"
#include "backend_sim/device/sharing.h"
#include "backend_sim/device/snapshots.h"
#include "backend_sim/device/stream_order.h"
#include "backend_sim/device/textures.h"
#include "backend_sim/device/workers.h"
#include "backend_sim/lift/instrumenter.h"
#include "backend_sim/model/device_model.h"
#include "core/backend_api/backend.h"
#include "core/backend_api/interruptible.h"

namespace twinwarp::sim {

class Device final : public backend::Backend, public backend::Interruptible, public backend::Checking {
 public:
  // A new device, or the one whose handle the options borrow.
  static std::shared_ptr<Device> open(const backend::Options& options);
  Device(DeviceLimits limits, const backend::Options& options);
  ~Device() override;

  const DeviceLimits& limits() const override { return limits_; }
  std::uint64_t free_memory() override;
  std::uint64_t limit(backend::Limit which) override;
  void set_limit(backend::Limit which, std::uint64_t bytes) override;
  std::unique_ptr<backend::Allocation> allocate(std::size_t bytes, MemoryKind kind) override;
  std::optional<backend::Region> find_region(Address address) override { return memory_.find(address); }
  std::unique_ptr<backend::Module> load(backend::Image image) override;
  backend::Textures& textures() override { return *textures_; }
  std::unique_ptr<backend::Snapshots> create_snapshots() override { return make_snapshots(*this); }
  backend::Sharing& sharing() override { return *sharing_; }
  std::unique_ptr<backend::Stream> create_stream(StreamKind kind) override;
  std::unique_ptr<backend::Event> create_event() override;
  std::unique_ptr<backend::Stream> borrow_stream(NativeHandle stream) override;
  std::unique_ptr<backend::Event> borrow_event(NativeHandle event) override;
  NativeHandle native_handle() const override { return handle_; }
  void synchronize() override;
  backend::LaunchCounts launch_counts() const override;
  void interrupt(const Error& reason) override { workers_.interrupt(reason); }
  void while_waiting(std::function<void()> poll) override { queue_.while_waiting(std::move(poll)); }
  std::optional<History> history_of(Address address) override;
  void retire(backend::Stream& stream, Address start) override;

  const model::DeviceModel& model() const { return model_; }
  const lift::Instrumenters& instrumenters() const { return instrumenters_; }
  const backend::CheckOptions* checks() const { return checks_ ? &*checks_ : nullptr; }
  // Waits for all its work, even after a fault.
  void drain();
  std::optional<std::uint64_t> shake_seed() const { return shake_seed_; }
  Schedule schedule() const { return schedule_; }
  const backend::CodeCache* code_cache() const { return code_cache_.get(); }
  AddressSpace& memory() { return memory_; }
  Heap& heap() { return heap_; }
  Queue& queue() { return queue_; }
  StreamOrder& order() { return order_; }
  Output& output() { return output_; }

  // Waits, and writes out what kernels have printed, even if one has failed.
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

  // For the simulator's own use, which the checks do not see all of.
  std::unique_ptr<backend::Allocation> allocate_opaque(std::size_t bytes, MemoryKind kind);
  // Takes over an allocation of `memory()`.
  std::unique_ptr<backend::Allocation> own(Address address, MemoryKind kind);

  // Returns the launch's number, from 1.
  std::uint64_t count_launch(Schedule schedule);
  void note_fallback(backend::LaunchCounts::Fallback fallback);

 private:
  const model::DeviceModel& model_;
  DeviceLimits limits_;  // The model's, with the memory size that the options ask for.
  lift::Instrumenters instrumenters_;
  std::optional<backend::CheckOptions> checks_;
  std::optional<std::uint64_t> shake_seed_;
  Schedule schedule_;
  std::shared_ptr<const backend::CodeCache> code_cache_;
  AddressSpace memory_;
  Heap heap_{memory_, checks_.has_value()};
  // CUDA's defaults.
  std::atomic<std::uint64_t> stack_bytes_ = 1024, pending_launches_ = 2048;
  std::unique_ptr<backend::Textures> textures_ = make_textures(*this);
  std::unique_ptr<backend::Sharing> sharing_ = make_sharing(*this);
  Output output_{limits_};
  Queue queue_;
  StreamOrder order_{queue_};
  NativeHandle handle_ = nullptr;
  Workers workers_;
  mutable std::mutex counts_mutex_;
  backend::LaunchCounts counts_;
};

}  // namespace twinwarp::sim
