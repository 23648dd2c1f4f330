// What differs between hosts in the context that a signal handler gets.
#pragma once

#include <ucontext.h>

namespace twinwarp::sim {

inline void* program_counter(const void* context) {
  return reinterpret_cast<void*>(static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
}

}  // namespace twinwarp::sim
