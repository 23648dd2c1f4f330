#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/system/descriptor.h"

namespace twinwarp::internal::system {

struct ProcessResult {
  bool succeeded = false;
  std::string output;  // Standard output and standard error together.
};

// Runs `program` in `directory`, with no shell, and waits for it.
ProcessResult run_program(const std::filesystem::path& program, std::vector<std::string> arguments,
                          const TemporaryDirectory& directory);

}  // namespace twinwarp::internal::system
