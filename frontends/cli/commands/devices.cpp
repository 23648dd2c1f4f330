#include <fmt/format.h>

#include "frontends/cli/commands/commands.h"
#include "twinwarp/error.h"

namespace twinwarp::cli::commands {
namespace {

int print_devices() {
  constexpr double kGibibyte = 1 << 30;
  int status = kFailure;
  for (const Backend backend : {Backend::kCuda, Backend::kSim}) {
    try {
      int ordinal = 0;
      for (const DeviceLimits& device : list_devices(backend)) {
        fmt::print("{}:{}\t{}, compute capability {}.{}, {} multiprocessors, {:.1f} GiB\n", to_string(backend),
                   ordinal++, device.name, device.compute_capability / 10, device.compute_capability % 10,
                   device.multiprocessors, static_cast<double>(device.memory_bytes) / kGibibyte);
        status = kSuccess;
      }
    } catch (const Error& error) {
      fmt::print(stderr, "twinwarp: {}\n", error.cause());
    }
  }
  return status;
}

}  // namespace

Command devices_command() { return {"devices", "List the GPUs and the simulator's devices", {}, print_devices}; }

}  // namespace twinwarp::cli::commands
