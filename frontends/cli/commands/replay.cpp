#include <memory>
#include <utility>

#include "frontends/cli/commands/commands.h"
#include "frontends/cli/commands/replayer.h"

namespace twinwarp::cli::commands {
namespace {

struct ReplayCommandLine {
  std::string capture;
  ReplayFlags flags;
  CountingFlags counting;
};

int run(ReplayCommandLine call) {
  if (call.counting.profile && call.flags.writes_page()) call.counting.page = std::exchange(call.flags.output, "");
  Counting counting(call.counting, call.flags.device);
  counting.add_input(call.capture);
  std::vector<std::string> taken = {call.capture};
  counting.claim(taken);
  const Replayer replayer(call.flags, taken);
  return replayer.run(call.capture, call.flags.device.apply(), call.capture, "", &counting);
}

}  // namespace

Command replay_command() {
  const auto call = std::make_shared<ReplayCommandLine>();
  return {"replay", "Run a capture's launches again, and compare the results",
          call->counting.options_after(call->flags.options_after(
              call->flags.device.options_after({{"CAPTURE", &call->capture, "A .twc file, from --record", "", true}}))),
          [call] { return run(*call); }};
}

}  // namespace twinwarp::cli::commands
