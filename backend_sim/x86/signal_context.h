// The host-specific layouts of a signal handler's context and of a stack frame.
#pragma once

#include <ucontext.h>

#include <cstddef>

namespace twinwarp::sim::cpu {

inline void* program_counter(const void* context) {
  return reinterpret_cast<void*>(static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
}

// For a page fault.
inline bool is_write_fault(const void* context) {
  return (static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & 2) != 0;
}

// The record that a frame pointer points to, and the frame pointer's DWARF register number.
struct FrameRecord {
  const FrameRecord* caller;
  std::byte* return_address;
};
constexpr int kFramePointerRegister = 6;

}  // namespace twinwarp::sim::cpu
