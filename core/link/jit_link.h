// nvJitLink. Each call throws with the linker's log if the link fails.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/compile/compiler.h"
#include "ptx/syntax/architecture.h"
#include "twinwarp/build.h"

namespace twinwarp::internal::link {

struct JitInput {
  std::string name;
  std::string_view bytes;  // PTX, LTO-IR, a cubin, a fatbin or an archive.
};

compile::ToolOutput link_to_cubin(const std::vector<JitInput>& inputs, const ptx::Architecture& architecture,
                                  const BuildOptions& options);
// Every input must contain LTO-IR. A function that no kernel or variable refers to is dropped.
compile::ToolOutput link_to_ptx(const std::vector<JitInput>& inputs, const ptx::Architecture& architecture,
                                const BuildOptions& options, std::vector<std::string> flags);

std::string jit_link_version();
// libcudadevrt.a. Throws if it is not installed.
std::filesystem::path device_runtime_path();

}  // namespace twinwarp::internal::link
