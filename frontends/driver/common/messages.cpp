#include "messages.h"

#include <cuda.h>

#include <cstdio>
#include <mutex>
#include <set>
#include <string>

namespace twinwarp::cuda {
void say_once(std::string_view message) noexcept {
  static std::mutex mutex;
  // Never destroyed: a program's static destructors still call CUDA.
  static auto& said = *new std::set<std::string, std::less<>>;  // NOLINT(bugprone-unhandled-exception-at-new)
  const std::lock_guard lock(mutex);
  if (!said.emplace(message).second) return;
  std::fprintf(stderr, "twinwarp: %.*s\n", static_cast<int>(message.size()), message.data());
}

int refuse(std::string_view what) noexcept {
  say_once(std::string(what) + " is not supported\nDo without it, or run on a GPU with no --report.");
  return CUDA_ERROR_NOT_SUPPORTED;
}

}  // namespace twinwarp::cuda
