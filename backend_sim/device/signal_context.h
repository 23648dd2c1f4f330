// What differs between hosts in the context that a signal handler gets, and in a stack's frames.
#pragma once

#include <ucontext.h>

#include <cstddef>

namespace twinwarp::sim {

inline void* program_counter(const void* context) {
  return reinterpret_cast<void*>(static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
}

// What a frame pointer points to, and its register's number in DWARF.
struct FrameRecord {
  const FrameRecord* caller;
  std::byte* return_address;
};
constexpr int kFramePointerRegister = 6;

}  // namespace twinwarp::sim
