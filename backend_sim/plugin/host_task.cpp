#include "backend_sim/plugin/host_task.h"

#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "backend_sim/host/write_tracker.h"
#include "backend_sim/tensor/library_product.h"

namespace twinwarp::sim::plugin {
namespace {

class TaskRun final : public backend::TaskContext {
 public:
  using Step = std::function<void(backend::TaskContext&)>;

  TaskRun(device::DeviceState& device, const observe::StreamInfo& stream, std::shared_ptr<const backend::HostTask> task)
      : device_(device), task_(std::move(task)) {
    for (const auto& observer : device.observers()) {
      if (auto own = observer->on_host_task(stream, *task_)) observers_.push_back(std::move(own));
    }
  }

  void begin() { run(task_->run); }
  bool is_ready() const { return !is_ready_ || is_ready_(); }
  void finish() {
    if (rest_) run(rest_);
  }

  // For the watchdog's thread.
  void time_out(double seconds) {
    fail(Error({Code::kLaunchTimeout, fmt::format("{} had not finished after {:g} s", task_->name, seconds),
                "If the call is only slow, raise --timeout or TWINWARP_TIMEOUT."}));
  }

  std::byte* use(const backend::MemoryUse& use) override {
    for (const auto& observer : observers_) observer->on_use(use);
    std::byte* const host = locate(use);
    if (host == nullptr) {
      throw Error({Code::kIllegalAddress,
                   fmt::format("{} was given {} at {:#x}, and its {} bytes are not in one allocation of this device",
                               task_->name, use.operand, use.start, use.bytes),
                   "Pass device memory, and check the sizes, the strides and the pointer mode."});
    }
    if (use.start % use.alignment != 0) {
      throw Error({Code::kMisalignedAddress,
                   fmt::format("{} was given {} at {:#x}, which is not a multiple of {}", task_->name, use.operand,
                               use.start, use.alignment),
                   "Align the pointer to its type."});
    }
    if (use.writes()) host::WriteTracker::expect_write({host, use.bytes});
    return host;
  }

  // The threads inherit the worker's signal mask and floating-point environment.
  void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) override {
    std::atomic<std::size_t> next = 0;
    std::exception_ptr failure;
    std::atomic_flag has_failed;
    const auto work = [&] {
      try {
        for (std::size_t index = next++; index < count; index = next++) body(index);
      } catch (...) {
        next = count;
        if (!has_failed.test_and_set()) failure = std::current_exception();
      }
    };
    const bool is_nested = is_parallel_.exchange(true);
    std::vector<std::jthread> helpers;
    try {
      while (!is_nested && helpers.size() + 1 < std::min(count, device_.worker_count())) helpers.emplace_back(work);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work.
    }
    work();
    helpers.clear();
    is_parallel_ = is_nested;
    if (failure) std::rethrow_exception(failure);
  }

  void multiply(const backend::TensorProduct& product) const override {
    tensor::multiply_in_order(device_.model().tensor_cores, product);
  }

  void resume_when(std::function<bool()> is_ready, Step rest) override {
    if (!task_->may_wait || rest_) throw std::logic_error("the task cannot wait here");
    is_ready_ = std::move(is_ready);
    rest_ = std::move(rest);
  }

 private:
  // A copy reaches any device's memory, and a kernel only a peer's.
  std::byte* locate(const backend::MemoryUse& use) const try {
    const memory::AddressSpace& memory = device_.memory();
    std::byte* const host = memory.locate_on_device(use.start, use.bytes);
    if (host == nullptr || memory.contains(use.start)) return host;
    const auto reaches = [&](Address address) { return memory::Machine::get().reach(memory, address, use.writes()); };
    return reaches(use.start) && reaches(use.start + use.bytes - 1) ? host : nullptr;
  } catch (const Error&) {
    return nullptr;
  }

  void run(const Step& step) {
    try {
      step(*this);
    } catch (const Error& error) {
      fail(error);
    } catch (const std::bad_alloc&) {
      fail(Error({Code::kOutOfMemory, "the host ran out of memory during " + task_->name,
                  "Use less memory, or raise the process's limits (`ulimit -v`)."}));
    } catch (const std::exception& error) {
      fail(Error({.code = Code::kLaunchFailed, .cause = fmt::format("{} failed: {}", task_->name, error.what())}));
    }
  }

  void fail(const Error& error) {
    for (const auto& observer : observers_) observer->on_fault(error);
    device_.fail(error);
  }

  device::DeviceState& device_;
  const std::shared_ptr<const backend::HostTask> task_;
  std::vector<std::unique_ptr<observe::TaskObserver>> observers_;
  std::atomic<bool> is_parallel_ = false;
  std::function<bool()> is_ready_;
  Step rest_;
};

}  // namespace

std::vector<queue::Call> calls_for(device::DeviceState& device, const observe::StreamInfo& stream,
                                   std::shared_ptr<const backend::HostTask> task) {
  const bool may_wait = task->may_wait;
  const auto run = std::make_shared<TaskRun>(device, stream, std::move(task));
  std::vector<queue::Call> calls = {{[run] { run->begin(); }}};
  if (may_wait) {
    calls.push_back({[] {}, /*may_block=*/true, [run] { return run->is_ready(); }});
    calls.push_back({[run] { run->finish(); }});
  }
  for (queue::Call& call : calls) call.on_timeout = [run](double seconds) { run->time_out(seconds); };
  return calls;
}

}  // namespace twinwarp::sim::plugin
