#pragma once

#include <fmt/format.h>

#include "tests/support/scratch_folder.h"
#include "tests/support/target.h"

namespace twinwarp {

// For tests that type what a user would.
class AtTheShell : public InScratchFolder {
 protected:
  AtTheShell() { setenv("TWINWARP_ENABLE_CUDASIM", "1", 1); }

  static std::string command() { return fmt::format("'{}'", test::beside_program("../bin/twinwarp").string()); }

  // `before` is variables, or the start of the line.
  static int run(std::string_view words, std::string_view before = "") {
    return shell(fmt::format("{} {} {} >stdout 2>stderr", before, command(), words));
  }
  static std::string output() { return internal::system::read_file("stdout"); }
  static std::string errors() { return internal::system::read_file("stderr"); }
};

}  // namespace twinwarp
