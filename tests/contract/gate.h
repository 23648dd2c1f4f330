#pragma once

#include <atomic>

#include "twinwarp/twinwarp.h"

namespace twinwarp::test {

// Blocks a stream with a kernel that polls pinned memory. A GPU may load a kernel only when the device is idle, so a
// test runs each of its kernels once before it closes a gate.
class Gate {
 public:
  Gate(const Device& device, const Kernel& wait_for, const Stream& stream)
      : flag_(device.allocate<int>(1, MemoryKind::kPinned)) {
    flag_.host_view()[0] = 0;
    wait_for.launch(stream, {}, flag_);
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { open(); }

  void open() const { std::atomic_ref(flag_.host_view()[0]).store(1); }

 private:
  Array<int> flag_;
};

}  // namespace twinwarp::test
