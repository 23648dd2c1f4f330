#include "backend_sim/device/output.h"

#include <algorithm>
#include <cstdio>

#include "support/round_up.h"
#include "twinwarp/error.h"

namespace twinwarp::sim {
namespace {

// As an H200 has them.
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

Output::Output(const DeviceLimits& limits)
    : capacity_(kDefaultBytesPerThread * limits.multiprocessors * limits.max_threads_per_multiprocessor) {}

std::uint64_t Output::capacity() {
  const std::lock_guard lock(mutex_);
  return capacity_;
}

void Output::set_capacity(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (is_fixed_) {
    throw Error({Code::kInvalidValue, "the buffer for printf is in use",
                 "Set its size before the first launch of a kernel that calls printf."});
  }
  capacity_ = round_up(std::clamp(bytes, kMinCapacity, kMaxCapacity), kCapacityGrain);
}

void Output::fix_capacity() {
  const std::lock_guard lock(mutex_);
  is_fixed_ = true;
}

void Output::append(std::string_view text) { append_to(text_, text); }
void Output::append_error(std::string_view text) { append_to(errors_, text); }

void Output::append_to(std::string& buffer, std::string_view text) {
  const std::lock_guard lock(mutex_);
  buffer += text;
  if (buffer.size() >= std::min(capacity_, kMaxHeldBytes)) flush_locked();
}

void Output::flush() {
  const std::lock_guard lock(mutex_);
  flush_locked();
}

void Output::flush_locked() {
  write_out(text_, stdout);
  write_out(errors_, stderr);
}

}  // namespace twinwarp::sim
