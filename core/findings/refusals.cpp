#include "core/report/refusals.h"

#include <cstdio>
#include <mutex>
#include <set>
#include <string>

#include "core/findings/shared_report.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::report {
namespace {

void print_refusal_once(std::string_view message) {
  static std::mutex mutex;
  // Never destroyed: a program's static destructors still call CUDA.
  static auto& printed = *new std::set<std::string, std::less<>>;
  const std::lock_guard lock(mutex);
  if (!printed.emplace(message).second) return;
  std::fprintf(stderr, "twinwarp: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace

// NOLINTBEGIN(bugprone-exception-escape): if a refusal cannot be recorded, the process must not go on to pass.
void note_refusal(std::string_view message) noexcept {
  print_refusal_once(message);
  findings::share_refusal(message);
}

void note_probe(std::string_view message) noexcept {
  print_refusal_once(message);
  findings::share_probe(message);
}
// NOLINTEND(bugprone-exception-escape)

bool is_refusal(const Error& error) {
  const Code code = error.code();
  return code == Code::kNotSupported || code == Code::kNoBinaryForGpu || code == Code::kCompilerNotFound ||
         code == Code::kLibraryNotFound;
}

}  // namespace twinwarp::internal::report
