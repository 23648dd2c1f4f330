#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "twinwarp/device.h"

namespace twinwarp::sim::exec {

// Device printf's buffer. As on a GPU, it is flushed when the host next waits for the device, or when it is full.
class PrintfBuffer {
 public:
  explicit PrintfBuffer(const DeviceLimits& limits);

  // cudaLimitPrintfFifoSize.
  std::uint64_t capacity();
  void set_capacity(std::uint64_t bytes);
  // The capacity cannot change once a kernel that calls printf has been launched.
  void fix_capacity();

  void append(std::string_view text);
  // For standard error.
  void append_error(std::string_view text);
  void flush();

 private:
  void append_to(std::string& buffer, std::string_view text);
  void flush_locked();

  std::mutex mutex_;
  std::uint64_t capacity_;
  bool is_fixed_ = false;
  std::string text_, errors_;
};

}  // namespace twinwarp::sim::exec
