#include "backend_sim/device/shared_event.h"

#include <unistd.h>

#include <csignal>

#include "backend_sim/check/checker.h"

namespace twinwarp::sim {

struct SharedEvent::Counts {
  std::atomic<std::uint64_t> recorded, reached;
  std::atomic<pid_t> recorder;
};

SharedEvent::SharedEvent(Device& device, SharedFile file) : device_(device), file_(std::move(file)) {
  const auto view = std::make_shared<Mapping>(kFileBytes, PROT_NONE);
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

// A process that has gone has no work left to wait for.
std::function<bool()> SharedEvent::latest_record() const {
  return [counts = counts_, number = counts_->recorded.load(), recorder = counts_->recorder.load()] {
    return counts->reached >= number || (kill(recorder, 0) != 0 && errno == ESRCH);
  };
}

bool SharedEvent::reached() {
  device_.queue().check();
  const bool is_reached = latest_record()();
  if (is_reached && device_.checks()) check::Checker::get().timeline.end_era();
  return is_reached;
}

void SharedEvent::synchronize() {
  device_.wait([is_reached = latest_record()](Queue& queue) {
    while (!is_reached() && !queue.has_failed()) std::this_thread::sleep_for(std::chrono::microseconds(50));
    queue.check();
  });
  if (device_.checks()) check::Checker::get().timeline.end_era();
}

float SharedEvent::milliseconds_since(const backend::Event& /*start*/) {
  throw Error({.code = Code::kInvalidHandle, .cause = "an event that processes share keeps no time"});
}

}  // namespace twinwarp::sim
