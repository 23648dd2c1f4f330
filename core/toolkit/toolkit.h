// Finds the parts of the CUDA toolkit, on first use.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "twinwarp/error.h"

namespace twinwarp::internal::toolkit {

// Searches the toolkit that twinwarp was built with, CUDA_HOME, CUDA_PATH, the toolkit of the nvcc on PATH, and
// /usr/local/cuda, in that order. The first has the headers that twinwarp was checked against.
std::optional<std::filesystem::path> find_in_toolkit(const std::filesystem::path& relative);

// Searches the toolkit, and then PATH.
std::optional<std::filesystem::path> find_tool(std::string_view name);
std::filesystem::path require_tool(std::string_view name);
// Finds nvdisasm, which is packaged separately from the compilers.
std::filesystem::path require_disassembler();
// "ptxas 13.0.88"
std::string tool_version(const std::filesystem::path& tool);

// Returns the folders of CUDA's headers and libcu++, if they are installed.
std::vector<std::filesystem::path> toolkit_include_directories();

Error missing_from_toolkit(std::string_view part);

}  // namespace twinwarp::internal::toolkit
