// What a backend that checks kernels tells the runtime.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "twinwarp/export.h"
#include "twinwarp/types.h"

namespace twinwarp::backend {

class Stream;

using HostStack = std::vector<void*>;  // Return addresses, innermost first.

// In a kernel, or else on the host.
struct Place {
  struct Line {
    std::string file;
    std::uint32_t number = 0;
  };

  std::string role;          // "read", "the other write", "allocated"
  std::vector<Line> source;  // Innermost first, and then where each was inlined. Empty with no line info.
  Line ptx;                  // Its file is the module's name.
  std::string instruction;   // "ld.global.f32"
  std::string kernel;        // By symbol.
  std::optional<Dim3> block, thread;
  HostStack host;
};

struct Finding {
  std::string kind;     // As in a report.
  std::string message;  // A clause with no capital and no full stop.
  std::vector<Place> places;
  std::uint64_t count = 1;
};

struct CheckOptions {
  bool strict = false;  // Idioms that are harmless on today's GPUs count too.
  // Gets a finding at once, and again with the count of its repeats when their launch ends. It may be called from any
  // thread, and must neither throw nor call the backend.
  std::function<void(const Finding&)> report;
};

// A Backend that can check is one of these too. With no CheckOptions, its calls do nothing.
class TWINWARP_API Checking {
 public:
  struct History {
    Address start;
    std::size_t bytes;
    HostStack allocated;
    std::optional<HostStack> freed;
  };

  // Of the allocation that holds `address`, or that lately did.
  virtual std::optional<History> history_of(Address address) = 0;
  // From this point of the stream on, the allocation counts as freed. It must not be handed out again.
  virtual void retire(Stream& stream, Address start) = 0;

 protected:
  ~Checking() = default;
};

}  // namespace twinwarp::backend
