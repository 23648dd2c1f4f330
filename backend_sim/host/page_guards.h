// Notes the program's accesses to some of its own memory, by protecting the pages that hold it. An access is then
// let through.
#pragma once

#include <csignal>
#include <cstdint>
#include <span>
#include <thread>
#include <vector>

namespace twinwarp::sim::host {

// Thread-safe. The state is the process's.
class PageGuards {
 public:
  struct Range {
    std::uintptr_t start, end;
    bool guards_reads;  // Besides writes.
  };
  struct Hit {
    std::uintptr_t start;
    std::uint64_t bytes;  // Of an instruction, only the first byte is known.
    bool is_store;
    std::vector<void*> stack;
    std::thread::id thread;
  };

  // A system call on a protected page would fail. `twinwarp run --check` preloads a library that tells us first.
  static bool are_safe();

  // Call this first for any memory that may be guarded, since a system call on it may already be under way by then.
  static void expect(std::uintptr_t start, std::uint64_t bytes);
  // Replaces the ranges. Their pages must be readable and writable otherwise.
  static void set(std::span<const Range> ranges);
  // Returns the accesses to the ranges since the last call. Not every one is seen.
  static std::vector<Hit> take_hits();

  // For the signal handler. Returns true if the access can be retried.
  static bool absorb_fault(void* pointer, void* context);
};

}  // namespace twinwarp::sim::host
