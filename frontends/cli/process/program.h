// The program that `run` or `parity` starts.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "frontends/cli/options/command.h"

namespace twinwarp::cli::process {

struct Program {
  std::filesystem::path file;
  std::vector<std::string> words;         // The command line, starting with the program's name.
  bool prints_to_standard_error = false;  // Redirects the program's standard output.
};

Option program_option(std::vector<std::string>& words);

// Searches the PATH as a shell does. Throws if there is no such program.
Program find_program(std::vector<std::string> words);

// The program's file, and each argument that may name one, which no output may replace.
std::vector<std::string> paths_named_by(const Program& program);

// Whether the program loads only the C, C++ and CUDA runtimes as it starts, and so none of NVIDIA's other libraries.
enum class Linking { kOnlyRuntimes, kOther };

// Throws for a CUDA program that was linked with `-static`, since no library can be preloaded into it.
Linking require_dynamic_linking(const Program& program);

}  // namespace twinwarp::cli::process
