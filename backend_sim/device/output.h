#pragma once

#include <cstdio>
#include <mutex>
#include <string>
#include <string_view>

namespace twinwarp::sim {

// What kernels print. As on a GPU, it appears when the host next waits for the device.
class Output {
 public:
  void append(std::string_view text) {
    const std::lock_guard lock(mutex_);
    text_ += text;
  }

  void flush() {
    const std::lock_guard lock(mutex_);
    if (text_.empty()) return;
    std::fwrite(text_.data(), 1, text_.size(), stdout);
    std::fflush(stdout);
    text_.clear();
  }

 private:
  std::mutex mutex_;
  std::string text_;
};

}  // namespace twinwarp::sim
