#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "twinwarp/device.h"

namespace twinwarp::sim {

// What kernels print. As on a GPU, it appears when the host next waits for the device, or when the buffer is full.
class Output {
 public:
  explicit Output(const DeviceLimits& limits);

  // cudaLimitPrintfFifoSize.
  std::uint64_t capacity();
  void set_capacity(std::uint64_t bytes);
  // For the launch of a kernel that calls printf.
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

}  // namespace twinwarp::sim
