// Finds the parts of the CUDA toolkit, on first use.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "twinwarp/error.h"

namespace twinwarp::internal {

// Looks under the toolkit that twinwarp was built with, CUDA_HOME, CUDA_PATH, the one whose nvcc is on PATH, and
// /usr/local/cuda. The first is preferred, since its headers are the ones that twinwarp was checked against.
std::optional<std::filesystem::path> find_in_toolkit(const std::filesystem::path& relative);

// In the toolkit, or on PATH.
std::optional<std::filesystem::path> find_tool(std::string_view name);
std::filesystem::path require_tool(std::string_view name);
// nvdisasm, which comes apart from the compilers.
std::filesystem::path require_disassembler();
// "ptxas 13.0.88"
std::string tool_version(const std::filesystem::path& tool);

// CUDA's headers and libcu++, as far as they are installed.
std::vector<std::filesystem::path> toolkit_include_directories();

Error missing_from_toolkit(std::string_view part);

}  // namespace twinwarp::internal
