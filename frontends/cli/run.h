// The parts of `twinwarp run`.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace twinwarp::cli {

struct Program {
  std::filesystem::path file;
  std::vector<std::string> words;  // As typed, from its name on.
};

// As a shell would find it. Throws if there is none.
Program find_program(std::vector<std::string> words);

// Throws, with the remedy, if the program's CUDA runtime is one that ours cannot stand in for.
void require_shared_runtime(const std::filesystem::path& file);

// This process becomes the program.
[[noreturn]] void become(const Program& program);

// Runs the program in a child, which gets the signals that are sent to us. Gives waitpid's status.
int supervise(const Program& program);

// Gives the child's exit status, or dies of the signal that it died of.
int pass_on(int wait_status);

}  // namespace twinwarp::cli
