#include <memory>

#include "frontends/cli/replayer.h"

namespace twinwarp::cli {
namespace {

struct ReplayCall {
  std::string capture;
  ReplayFlags flags;
};

int run(const ReplayCall& call) {
  const Replayer replayer(call.flags, {call.capture});
  return replayer.run(call.capture, call.flags.device.apply(), call.capture);
}

}  // namespace

Command replay_command() {
  const auto call = std::make_shared<ReplayCall>();
  return {"replay", "Run a capture's launches again, and compare the results",
          call->flags.options_after(
              call->flags.device.options_after({{"CAPTURE", &call->capture, "A .twc file, from --record", "", true}})),
          [call] { return run(*call); }};
}

}  // namespace twinwarp::cli
