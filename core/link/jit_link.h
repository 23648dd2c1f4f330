// NVIDIA's linker. Each call throws with its log if the link fails.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/compile/compiler.h"
#include "twinwarp/build.h"

namespace twinwarp::internal {

struct JitInput {
  std::string name;
  std::string_view bytes;  // PTX, LTO-IR, a cubin, a fatbin or an archive.
};

ToolOutput link_to_cubin(const std::vector<JitInput>& inputs, const Architecture& architecture,
                         const BuildOptions& options);
// Every input must hold LTO-IR. A function that no kernel or variable reaches is dropped.
ToolOutput link_to_ptx(const std::vector<JitInput>& inputs, const Architecture& architecture,
                       const BuildOptions& options, std::vector<std::string> flags);

std::string jit_link_version();
// libcudadevrt.a. Throws if it is not installed.
std::filesystem::path device_runtime_path();

}  // namespace twinwarp::internal
