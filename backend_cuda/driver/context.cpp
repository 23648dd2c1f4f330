#include "backend_cuda/driver/context.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "core/backend_api/symbols.h"

namespace twinwarp::cuda::driver {
namespace {

constexpr std::size_t kMaxUnfinished = 16;

constexpr CUresult kFaults[] = {
    CUDA_ERROR_ILLEGAL_ADDRESS,       CUDA_ERROR_LAUNCH_TIMEOUT,      CUDA_ERROR_ASSERT,
    CUDA_ERROR_HARDWARE_STACK_ERROR,  CUDA_ERROR_ILLEGAL_INSTRUCTION, CUDA_ERROR_MISALIGNED_ADDRESS,
    CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_INVALID_PC,          CUDA_ERROR_LAUNCH_FAILED,
};

}  // namespace

Context::Context(CUdevice device) : device_(device) { driver_.check(driver_.context_retain(&context_, device)); }

Context::Context(CUcontext borrowed) : is_borrowed_(true), context_(borrowed) {
  call(&Driver::context_device, &device_);
}

Context::~Context() {
  if (!is_borrowed_) driver_.context_release(device_);
}

Error Context::error(CUresult result) const {
  Error plain = driver_.error(result);
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(kFaults, result) == 0 || unfinished_.empty()) return plain;
  std::set<std::string> suspects;
  for (const Launch& launch : unfinished_) suspects.insert(backend::demangled(*launch.kernel));
  return Error({.code = plain.code(),
                .cause = fmt::format("kernel '{}' faulted: {}", fmt::join(suspects, "' or '"), plain.cause()),
                .remedy = "Run it on the simulator to find the thread and the source line. The device cannot be used "
                          "again in this process."});
}

void Context::note_launch(CUstream stream, const std::shared_ptr<const std::string>& kernel) {
  const std::lock_guard lock(mutex_);
  ++launches_;
  for (Launch& launch : unfinished_) {
    if (launch.stream != stream || launch.kernel != kernel) continue;
    launch.number = launches_;
    return;
  }
  if (unfinished_.size() == kMaxUnfinished)
    unfinished_.erase(std::ranges::min_element(unfinished_, {}, &Launch::number));
  unfinished_.push_back({stream, kernel, launches_});
}

void Context::synchronize(CUstream stream) {
  const std::uint64_t last = launches();
  check(stream != nullptr ? attempt(&Driver::stream_synchronize, stream) : attempt(&Driver::context_synchronize));
  const std::lock_guard lock(mutex_);
  std::erase_if(unfinished_, [&](const Launch& launch) {
    return launch.number <= last && (stream == nullptr || launch.stream == stream);
  });
}

std::uint64_t Context::launches() const {
  const std::lock_guard lock(mutex_);
  return launches_;
}

}  // namespace twinwarp::cuda::driver
