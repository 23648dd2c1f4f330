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
  // What is not known is empty, or 0.
  struct Frame {
    std::string file;
    std::uint32_t line = 0;
    std::string text;      // Of that line.
    std::string function;  // On the host.
    std::string binary;    // On the host, with no debug info: "/bin/program+0x1a2b".
  };

  // Its own frame is the innermost that is the program's, and not in NVIDIA's headers.
  struct Location : Frame {
    std::string role;           // "read", "allocated"
    std::vector<Frame> inside;  // What that frame called, innermost first.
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
  std::uint64_t bytes = 0;  // Of a leak, with its repeats.
};

// As it is printed.
TWINWARP_API std::string to_string(const Finding& finding);

}  // namespace twinwarp
