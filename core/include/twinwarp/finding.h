// What the simulator's checks find. A report's JSON has the same fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "twinwarp/export.h"
#include "twinwarp/types.h"

namespace twinwarp {

// kStrict also reports idioms that are harmless on today's GPUs.
enum class CheckMode { kOff, kOn, kStrict };

struct Finding {
  // An unknown field is empty, or 0.
  struct Frame {
    std::string file;
    std::uint32_t line = 0;
    std::string text;      // The source text of that line.
    std::string function;  // On the host.
    std::string binary;    // On the host, with no debug info: "/bin/program+0x1a2b".
  };

  // The base Frame is the innermost frame in the program's own code, outside NVIDIA's headers.
  struct Location : Frame {
    std::string role;           // "read", "allocated"
    std::vector<Frame> inside;  // The frames that the base Frame called, innermost first.
    std::vector<Frame> callers;
    std::string kernel;  // Empty on the host.
    std::string instruction;
    bool in_ptx = false;  // The kernel has no line info, so `file` and `line` are its PTX's.
    std::optional<Dim3> block, thread;
  };

  std::string kind;  // "race", "out-of-bounds"
  std::string message;
  std::vector<Location> locations;
  std::uint64_t count = 1;  // Repeats are folded into the first.
  std::uint64_t bytes = 0;  // For a leak: the total size, with its repeats.
  std::string fix;          // How such a bug is usually fixed.
};

// Formats the finding as it is printed.
TWINWARP_API std::string to_string(const Finding& finding);

}  // namespace twinwarp
