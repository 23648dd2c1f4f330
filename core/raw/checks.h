// The host-side checks, for the frontends. They do nothing on a device without checks.
#pragma once

#include "twinwarp/device.h"

namespace twinwarp::internal::raw {

constexpr const char* kSuppressVariable = "TWINWARP_SUPPRESS";

// Throws if the suppression file is missing or has an invalid line.
TWINWARP_API void require_valid_suppressions();

// Returns the findings of all the process's devices since the last call, without synchronising.
TWINWARP_API std::vector<Finding> take_process_findings();

// While it lives, the work that this thread submits has these frames of an interpreter, innermost first.
class TWINWARP_API ScriptStack {
 public:
  ScriptStack() = default;
  explicit ScriptStack(const std::vector<Finding::Frame>& frames);
  ScriptStack(const ScriptStack&) = delete;
  ~ScriptStack();

 private:
  bool is_set_ = false;
};

TWINWARP_API bool is_checking(const Device& device);
// Marks the allocation as freed in stream order.
TWINWARP_API void retire_checked(const Stream& stream, Address start);
// Call this first if the program frees it with no stream.
TWINWARP_API void settle_checked(const Device& device, Address start);
// As backend::Checking's calls.
TWINWARP_API void allocate_in_order(const Stream& stream, Address start);
TWINWARP_API void allow_early_start(const Stream& stream);
TWINWARP_API void add_region(const Device& device, Address start, std::size_t bytes);
TWINWARP_API void free_region(Address start);
TWINWARP_API void add_piece(const Stream& stream, Address start, std::size_t bytes);
TWINWARP_API void remove_pieces(Address start, std::size_t bytes);
// Reports a double free, if the invalid free of `start` is one. Returns whether it was.
TWINWARP_API bool report_if_freed(const Device& device, Address start);
// Reports these allocations, and the leaks that the backend finds itself.
TWINWARP_API void report_leaks(const Device& device, std::span<const Address> starts);

}  // namespace twinwarp::internal::raw
