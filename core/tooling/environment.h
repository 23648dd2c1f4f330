// What twinwarp finds around it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "twinwarp/device.h"

namespace twinwarp::internal {

// The compilers write PWD into debug information if it names the working directory. This name is the same everywhere.
constexpr const char* kWorkingDirectory = "/proc/self/cwd";

// As variables and flags write them: "on" or "FALSE", and "0.5" or "60s".
TWINWARP_API std::optional<bool> to_switch(std::string_view text);
TWINWARP_API std::optional<std::chrono::duration<double>> to_seconds(std::string_view text);

// Fills what is unset from the variables that DeviceOptions names. A bad value throws.
TWINWARP_API DeviceOptions with_environment(DeviceOptions options);

// The GPU where there is one, else the simulator, with one line of notice for each process. A driver that is there
// and fails is an error.
TWINWARP_API Backend automatic_backend();

// lib/twinwarp, which holds the backends.
TWINWARP_API std::filesystem::path plugin_directory();

// Each gives the tool's version and path, and throws if it is missing.
TWINWARP_API std::string describe_nvrtc();
TWINWARP_API std::string describe_assembler();
TWINWARP_API std::string describe_nvcc();
TWINWARP_API std::string describe_nvvm();
TWINWARP_API std::string describe_jit_link();
TWINWARP_API std::string describe_device_runtime();
TWINWARP_API std::string describe_disassembler();
TWINWARP_API std::string describe_standard_headers();

}  // namespace twinwarp::internal
