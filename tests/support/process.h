#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/target.h"

namespace twinwarp::test {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;  // The exit status, or minus the signal.
  std::string out, err;
  nlohmann::json report;  // Null if none was written.
};

// Runs `env WORDS...` in a new folder, from which it reads report.json.
Outcome run_process(const Words& words);

// The settings that choose the target, as `env` takes them, and then the words.
Words on_target(const Target& target, const Words& words);

std::string twinwarp_command();
std::string test_program(const std::string& name);

}  // namespace twinwarp::test
