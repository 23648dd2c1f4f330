// The parts of `twinwarp run`, which `parity` shares.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "frontends/cli/command.h"

namespace twinwarp::cli {

struct Program {
  std::filesystem::path file;
  std::vector<std::string> words;         // As typed, from its name on.
  bool prints_to_standard_error = false;  // In place of standard output.
};

Option program_option(std::vector<std::string>& words);

// As a shell would find it. Throws if there is none.
Program find_program(std::vector<std::string> words);

// The program's file, and each argument that may name one, which no output may replace.
std::vector<std::string> paths_named_by(const Program& program);

// Throws, with the remedy, if the program's CUDA runtime is one that ours cannot stand in for.
void require_shared_runtime(const std::filesystem::path& file);

// These two set the environment that the program will get.
void select_backend(Backend backend);
void use_our_libraries(const Program& program);

// This process becomes the program.
[[noreturn]] void become(const Program& program);

// Runs the program in a child, which gets each signal for us or for our group once. We stop when a terminal or a shell
// stops it. Gives waitpid's status.
int supervise(const Program& program);
// Those signals do nothing once the child has ended, until this gives them back their meaning.
void stop_forwarding_signals();

// Gives the child's exit status, or dies of the signal that it died of.
int pass_on(int wait_status);

}  // namespace twinwarp::cli
