#include "twinwarp/internal/refusals.h"

#include <cstdio>
#include <mutex>
#include <set>
#include <string>

namespace twinwarp::internal {

void note_refusal(std::string_view message) noexcept {
  static std::mutex mutex;
  // Never destroyed: a program's static destructors still call CUDA.
  static auto& said = *new std::set<std::string, std::less<>>;  // NOLINT(bugprone-unhandled-exception-at-new)
  const std::lock_guard lock(mutex);
  if (!said.emplace(message).second) return;
  std::fprintf(stderr, "twinwarp: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace twinwarp::internal
