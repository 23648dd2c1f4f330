// The findings that a backend's checks report to the runtime.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/backend_api/finding_kind.h"
#include "twinwarp/error.h"
#include "twinwarp/export.h"
#include "twinwarp/types.h"

namespace twinwarp::backend {

class Stream;

// Return addresses, innermost first. Those of CheckOptions::script_stack follow.
using HostStack = std::vector<void*>;

// One location of a finding, in a kernel or on the host.
struct Place {
  struct Line {
    std::string file;
    std::uint32_t number = 0;
  };

  Role role{};
  std::vector<Line> source;  // The inline chain, innermost first. Empty without line info.
  Line ptx;                  // `file` is the module's name.
  std::string instruction;   // "ld.global.f32"
  std::string kernel;        // The kernel's symbol.
  std::optional<Dim3> block, thread;
  HostStack host;
};

struct Finding {
  static constexpr std::uint64_t kWholeKernel = 1;  // As an object: its barriers, registers and local memory.

  FindingKind kind = FindingKind::kFault;
  std::string message;  // A clause with no capital and no full stop.
  std::vector<Place> places;
  std::uint64_t count = 1;
  std::uint64_t bytes = 0;  // For a leak.
  std::string fix;          // How such a bug is usually fixed, as a sentence. Empty for the usual fix of its kind.
  // Identifies the allocation or variable in this process. Findings of one kind in the same kernels and object are
  // one bug. With 0, only the locations identify the bug.
  std::uint64_t object = 0;
  std::string variable;       // The object's symbol, if it is a variable.
  bool follows_race = false;  // It is an effect of a race on its object, which has just been reported.
};

// A kernel can make no progress. CUDA has no code for that, so the type tells a deadlock from a timeout.
class TWINWARP_API DeadlockError : public Error {
 public:
  explicit DeadlockError(const Error& error) : Error(error) {}
};

struct CheckOptions {
  bool strict = false;  // Also report idioms that are harmless on today's GPUs.
  // Called for a new finding at once, and again with its repeat count when the launch ends. Any thread may call it. It
  // must not throw or call the backend.
  std::function<void(const Finding&)> report;
  // The calling thread's frames in an interpreter, each as an address that stands for its line. May be null.
  const HostStack& (*script_stack)() = nullptr;
  // For a debugger: a finding's text, or "" if it would be suppressed. May be null.
  std::function<std::string(const Finding&)> preview;
  // Called as a task makes each new finding, long before `report`. May be null.
  std::function<void(const Finding&)> on_discovery;
};

// The host-side hooks of a backend's checks. Without CheckOptions they do nothing.
class TWINWARP_API Checking {
 public:
  struct History {
    Address start;
    std::size_t bytes;
    HostStack allocated;
    std::optional<HostStack> freed;
  };

  // Returns the history of the live or recently freed allocation that contains `address`.
  virtual std::optional<History> history_of(Address address) = 0;
  // The allocation is valid, and uninitialised, only from this point of the stream. It may have been retired before.
  virtual void allocate_in_order(Stream& stream, Address start) = 0;
  // The stream's next launch is a programmatic dependent launch: it may start before the kernel ahead of it has ended.
  virtual void allow_early_start(Stream& stream) = 0;
  // Marks the allocation as freed in stream order. The caller must not reuse the memory.
  virtual void retire(Stream& stream, Address start) = 0;
  // The host frees the allocation with no stream, so that free need not be ordered after `allocate_in_order`.
  virtual void settle_allocation(Address start) = 0;
  // A pool of the program's has handed out part of an allocation, for work on the stream. Later work must stay inside
  // that piece, which starts uninitialised.
  virtual void add_piece(Stream& stream, Address start, std::size_t bytes) = 0;
  // The same for a pool that names no stream, so the piece keeps its contents. Work that is submitted after
  // `free_region` must not use it.
  virtual void add_region(Address start, std::size_t bytes) = 0;
  virtual void free_region(Address start) = 0;
  // The device's live CUDA arrays, and the blocks of its kernels' heap, as findings.
  virtual std::vector<Finding> find_leaks() = 0;
  // Ends the pieces that overlap the range, on every device.
  virtual void remove_pieces(Address start, std::size_t bytes) = 0;

 protected:
  ~Checking() = default;
};

}  // namespace twinwarp::backend
