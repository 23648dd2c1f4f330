#include "frontends/cli/options/record_flags.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::cli {
namespace {

// Launches count from 1, so 0 stands for text that is not a number.
std::uint64_t launch_number(std::string_view text) { return internal::to_number<std::uint64_t>(text).value_or(0); }

}  // namespace

Option RecordFlags::record_option() {
  return {"--record", &path, "Write the launches, with their data, to a capture", "F.twc"};
}

Option RecordFlags::kernel_option() {
  return {"--kernel", &kernels, "Record only this kernel; * is a wildcard. May be repeated", "PATTERN"};
}

Option RecordFlags::launches_option() {
  return {"--launches", &launches, "Record only these launches, numbered from 1", "N|FIRST-LAST|FIRST-"};
}

void RecordFlags::claim(std::vector<std::string>& taken) const {
  if (path.empty()) return;
  for (const std::string& other : taken) require_distinct(path, other);
  taken.push_back(path);
}

int RecordFlags::finish(internal::report::RecordingSession& session, int wait_status) const try {
  const internal::report::Recorded recorded = session.finish(wait_status);
  if (recorded == internal::report::Recorded::kLaunches) return wait_status;
  fmt::print(stderr, "twinwarp: no launch was recorded, so '{}' {}\n", path,
             recorded == internal::report::Recorded::kNoLaunch ? "holds none" : "still holds the earlier recording");
  if (is_filtered()) fmt::print(stderr, "Check that --kernel and --launches match a launch.\n");
  return wait_status;
} catch (const Error& error) {
  fmt::print(stderr, "twinwarp: {}\n", error.what());
  return wait_status == 0 ? W_EXITCODE(kFailure, 0) : wait_status;
}

RecordOptions RecordFlags::filter() const {
  RecordOptions options{.kernels = kernels};
  if (launches.empty()) return options;
  const std::string_view range = launches;
  const std::size_t dash = range.find('-');
  options.first_launch = launch_number(range.substr(0, dash));
  if (dash == std::string_view::npos) {
    options.last_launch = options.first_launch;
  } else if (dash + 1 < range.size()) {
    options.last_launch = launch_number(range.substr(dash + 1));
  }
  if (options.first_launch == 0 || options.last_launch < options.first_launch) {
    throw UsageError(fmt::format("--launches takes N, FIRST-LAST or FIRST-, counting up from 1, and got '{}'", range));
  }
  return options;
}

}  // namespace twinwarp::cli
