#include "core/system/status_line.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "core/report/summary.h"

namespace twinwarp::internal::system {

bool can_show_status() {
  const char* kind = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (kind != nullptr && kind == std::string_view("dumb"))) return false;
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground <= 0 || foreground == getpgrp();
}

void show_status(std::string_view text) {
  constexpr std::string_view kSaveCursor = "\0337", kRestoreCursor = "\0338", kEraseRest = "\033[K";
  constexpr std::string_view kStopWrapping = "\033[?7l", kWrap = "\033[?7h";
  if (!can_show_status()) return;
  const std::string line = text.empty() ? std::string(kEraseRest)
                                        : fmt::format("{}{}{}twinwarp: {}{}{}", kEraseRest, kSaveCursor, kStopWrapping,
                                                      report::printable(text), kWrap, kRestoreCursor);
  std::ignore = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace twinwarp::internal::system
