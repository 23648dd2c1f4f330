#include <fmt/format.h>

#include "core/tooling/environment.h"
#include "frontends/cli/commands/commands.h"
#include "twinwarp/error.h"

namespace twinwarp::cli::commands {
namespace {

template <Backend kBackend>
std::string describe_devices() {
  std::vector<std::string> names;
  for (const DeviceLimits& device : list_devices(kBackend)) names.push_back(device.name);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string describe_choice() { return fmt::format("kernels run on {}", to_string(Device::open().backend())); }

struct Check {
  std::string_view name;
  std::string (*describe)();
  std::string_view needed_for;
  bool essential = false;  // A machine that only runs finished bundles, on one backend, is healthy.
};

constexpr Check kChecks[] = {
    {"simulator", describe_devices<Backend::kSim>, "running kernels on the CPU"},
    {"GPU", describe_devices<Backend::kCuda>, "running kernels on a GPU"},
    {"NVRTC", internal::tooling::describe_nvrtc, "building .cu files"},
    {"ptxas", internal::tooling::describe_assembler, "building bundles"},
    {"headers", internal::tooling::describe_standard_headers, "sources that include standard headers"},
    {"nvcc", internal::tooling::describe_nvcc, "sources that contain host code"},
    {"nvJitLink", internal::tooling::describe_jit_link, "linking several inputs"},
    {"libNVVM", internal::tooling::describe_nvvm, "NVVM IR, and LTO-IR that other code calls"},
    {"cudadevrt", internal::tooling::describe_device_runtime, "kernels that call the device runtime"},
    {"nvdisasm", internal::tooling::describe_disassembler, "inspect --sass and --cfg"},
    {"settings", describe_choice, "running kernels at all", true},
};

int diagnose() {
  int status = kSuccess;
  for (const Check& check : kChecks) {
    try {
      fmt::print("ok       {:<11}{}\n", check.name, check.describe());
    } catch (const Error& error) {
      fmt::print("{:<9}{:<11}{}\n{:20}Needed for {}. {}\n", check.essential ? "broken" : "missing", check.name,
                 error.cause(), "", check.needed_for, error.remedy());
      if (check.essential) status = kFailure;
    }
  }
  return status;
}

}  // namespace

Command doctor_command() { return {"doctor", "Check which tools and backends are installed", {}, diagnose}; }

}  // namespace twinwarp::cli::commands
