#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <string>
#include <thread>

namespace twinwarp::internal {

// Says `notice` on standard error if it lives for long.
class Patience {
 public:
  explicit Patience(std::string notice)
      : thread_([notice = std::move(notice)](const std::stop_token& stop) {
          constexpr std::chrono::seconds kLong(20);
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any().wait_for(lock, stop, kLong, [] { return false; });
          if (!stop.stop_requested()) std::fprintf(stderr, "twinwarp: %s\n", notice.c_str());
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace twinwarp::internal
