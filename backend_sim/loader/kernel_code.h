// A kernel's code in its tiers. A launch queues at once, and the device's pool compiles ahead of the stream.
#pragma once

#include <array>
#include <atomic>
#include <future>
#include <map>
#include <mutex>

#include "backend_sim/device/state.h"
#include "backend_sim/jit/tiering.h"

namespace twinwarp::sim::loader {

class KernelCode {
 public:
  KernelCode(device::DeviceState& device, const jit::KernelSource& source);
  ~KernelCode();

  // Gives the grid its code, and counts the launch. Throws for PTX that the simulator cannot run.
  void assign_to(exec::Grid& grid);

 private:
  using Future = std::shared_future<jit::SharedExecutable>;

  // The best code depends on the block's shape, so the work that pays for it is counted for each.
  class Shape final : public exec::LaunchCode {
   public:
    Shape(KernelCode& kernel, Dim3 block) : kernel_(kernel), best_tier_(kernel.tiering_.best(block)) {}

    jit::SharedExecutable wait_for(exec::Grid& grid) override;
    void count_work(const ExecutionPlan& plan, std::uint64_t work, std::uint64_t blocks) override;
    bool is_hot() const override { return is_hot_.load(std::memory_order_relaxed); }
    bool may_wait(const exec::Grid& grid) override;
    void on_end(const exec::Grid& grid) override;

   private:
    friend KernelCode;

    KernelCode& kernel_;
    jit::Tier best_tier_;
    Future best_;
    std::atomic<std::uint64_t> work_ = 0;
    std::atomic<bool> is_hot_ = false;
  };

  Future start(jit::Tier tier, bool is_urgent);
  void note(const jit::Executable& code);

  device::DeviceState& device_;
  const jit::KernelSource& source_;
  jit::Tiering tiering_;
  bool may_poll_;
  device::KernelUses::Record& use_;

  std::mutex mutex_;          // For the futures and the map.
  bool is_accepted_ = false;  // The lifter has taken the kernel, in this process or for the cache.
  Future quick_;
  std::map<std::array<std::uint32_t, 3>, Shape> shapes_;
};

}  // namespace twinwarp::sim::loader
