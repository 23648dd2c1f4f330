#pragma once

#include <atomic>
#include <mutex>

#include "backend/backend.h"
#include "device/address_space.h"
#include "device/heap.h"
#include "device/output.h"
#include "device/queue.h"
#include "device/stream_order.h"
#include "device/workers.h"

namespace twinwarp::sim {

class Device final : public backend::Backend {
 public:
  // A new device, or the one whose handle the options borrow.
  static std::shared_ptr<Device> open(const backend::Options& options);
  Device(DeviceLimits limits, const backend::Options& options);
  ~Device() override;

  const DeviceLimits& limits() const override { return limits_; }
  std::uint64_t free_memory() override { return memory_.free_bytes(); }
  std::uint64_t limit(backend::Limit which) override;
  void set_limit(backend::Limit which, std::uint64_t bytes) override;
  std::unique_ptr<backend::Allocation> allocate(std::size_t bytes, MemoryKind kind) override;
  std::optional<backend::Region> find_region(Address address) override { return memory_.find(address); }
  std::unique_ptr<backend::Module> load(backend::Image image) override;
  std::unique_ptr<backend::Stream> create_stream(StreamKind kind) override;
  std::unique_ptr<backend::Event> create_event() override;
  std::unique_ptr<backend::Stream> borrow_stream(NativeHandle stream) override;
  std::unique_ptr<backend::Event> borrow_event(NativeHandle event) override;
  NativeHandle native_handle() const override { return handle_; }
  void synchronize() override;
  backend::LaunchCounts launch_counts() const override;

  Schedule schedule() const { return schedule_; }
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

  // Returns the launch's number, from 1.
  std::uint64_t count_launch(Schedule schedule);
  void note_fallback(backend::LaunchCounts::Fallback fallback);

 private:
  DeviceLimits limits_;
  Schedule schedule_;
  AddressSpace memory_;
  Heap heap_{memory_};
  // CUDA's defaults. What kernels print is never dropped here, so the second is only remembered.
  std::atomic<std::uint64_t> stack_bytes_ = 1024, printf_bytes_ = 1 << 20;
  Output output_;
  Queue queue_;
  StreamOrder order_{queue_};
  NativeHandle handle_ = nullptr;
  Workers workers_;
  mutable std::mutex counts_mutex_;
  backend::LaunchCounts counts_;
};

}  // namespace twinwarp::sim
