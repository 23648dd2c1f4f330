#include <memory>

#include "frontends/cli/commands/commands.h"
#include "frontends/cli/commands/replayer.h"

namespace twinwarp::cli::commands {
namespace {

struct ReplayCommandLine {
  std::string capture;
  ReplayFlags flags;
};

int run(const ReplayCommandLine& call) {
  const Replayer replayer(call.flags, {call.capture});
  return replayer.run(call.capture, call.flags.device.apply(), call.capture);
}

}  // namespace

Command replay_command() {
  const auto call = std::make_shared<ReplayCommandLine>();
  return {"replay", "Run a capture's launches again, and compare the results",
          call->flags.options_after(
              call->flags.device.options_after({{"CAPTURE", &call->capture, "A .twc file, from --record", "", true}})),
          [call] { return run(*call); }};
}

}  // namespace twinwarp::cli::commands
