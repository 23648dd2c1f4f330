#include "backend_sim/exec/printf_buffer.h"

#include <algorithm>
#include <cstdio>

#include "support/round_up.h"
#include "twinwarp/error.h"

namespace twinwarp::sim::exec {
namespace {

// Measured on an H200.
constexpr std::uint64_t kDefaultBytesPerThread = 32;
constexpr std::uint64_t kMinCapacity = 512 << 10;
constexpr std::uint64_t kMaxCapacity = std::uint64_t{2} << 30;
constexpr std::uint64_t kCapacityGrain = 256;

// A GPU's driver, too, writes text out while the kernel runs.
constexpr std::uint64_t kMaxHeldBytes = 1 << 20;

void write_out(std::string& text, std::FILE* file) {
  if (text.empty()) return;
  std::fwrite(text.data(), 1, text.size(), file);
  std::fflush(file);
  text.clear();
}

}  // namespace

PrintfBuffer::PrintfBuffer(const DeviceLimits& limits)
    : capacity_(kDefaultBytesPerThread * limits.multiprocessors * limits.max_threads_per_multiprocessor) {}

std::uint64_t PrintfBuffer::capacity() {
  const std::lock_guard lock(mutex_);
  return capacity_;
}

void PrintfBuffer::set_capacity(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (is_fixed_) {
    throw Error({Code::kInvalidValue, "the printf buffer is in use",
                 "Set its size before the first launch of a kernel that calls printf."});
  }
  capacity_ = round_up(std::clamp(bytes, kMinCapacity, kMaxCapacity), kCapacityGrain);
}

void PrintfBuffer::fix_capacity() {
  const std::lock_guard lock(mutex_);
  is_fixed_ = true;
}

void PrintfBuffer::append(std::string_view text) { append_to(text_, text); }
void PrintfBuffer::append_error(std::string_view text) { append_to(errors_, text); }

void PrintfBuffer::append_to(std::string& buffer, std::string_view text) {
  const std::lock_guard lock(mutex_);
  buffer += text;
  if (buffer.size() >= std::min(capacity_, kMaxHeldBytes)) flush_locked();
}

void PrintfBuffer::flush() {
  const std::lock_guard lock(mutex_);
  flush_locked();
}

void PrintfBuffer::flush_locked() {
  write_out(text_, stdout);
  write_out(errors_, stderr);
}

}  // namespace twinwarp::sim::exec
