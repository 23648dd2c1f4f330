#include "backend_sim/plugin/shared_event.h"

#include <unistd.h>

#include <csignal>

namespace twinwarp::sim::plugin {

struct SharedEvent::Counts {
  std::atomic<std::uint64_t> recorded, reached;
  std::atomic<pid_t> recorder;
};

SharedEvent::SharedEvent(device::DeviceState& device, host::SharedFile file) : device_(device), file_(std::move(file)) {
  const auto view = std::make_shared<host::Mapping>(kFileBytes, PROT_NONE);
  file_.map_at(view->data(), kFileBytes, PROT_READ | PROT_WRITE);
  counts_ = {view, reinterpret_cast<Counts*>(view->data())};
}

std::function<void()> SharedEvent::begin_record() {
  counts_->recorder = getpid();
  return [counts = counts_, number = ++counts_->recorded] {
    std::uint64_t before = counts->reached;
    while (before < number && !counts->reached.compare_exchange_weak(before, number)) continue;
  };
}

// A process that has exited has no work left to wait for.
std::function<bool()> SharedEvent::latest_record() const {
  return [counts = counts_, number = counts_->recorded.load(), recorder = counts_->recorder.load()] {
    return counts->reached >= number || (kill(recorder, 0) != 0 && errno == ESRCH);
  };
}

bool SharedEvent::reached() {
  device_.queue().check();
  const bool is_reached = latest_record()();
  if (is_reached) device_.observers().notify(&observe::DeviceObserver::on_external_wait);
  return is_reached;
}

void SharedEvent::synchronize() {
  device_.wait([is_reached = latest_record()](queue::Queue& queue) {
    while (!is_reached() && !queue.has_failed()) std::this_thread::sleep_for(std::chrono::microseconds(50));
    queue.check();
  });
  device_.observers().notify(&observe::DeviceObserver::on_external_wait);
}

float SharedEvent::milliseconds_since(const backend::Event& /*start*/) {
  throw Error({.code = Code::kInvalidHandle, .cause = "an interprocess event has no timing data"});
}

}  // namespace twinwarp::sim::plugin
