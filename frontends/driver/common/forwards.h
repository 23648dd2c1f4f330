// For a library that stands in front of another, and changes only a few of its functions.
#pragma once

#include "frontends/driver/common/words.h"

namespace twinwarp::cuda {

// Each such library defines it. If there is no such function, it gives one that fails.
void* find_behind(const char* name) noexcept;

// The function of this name, with the signature that NVIDIA's header gives it, in the library behind.
#define TWINWARP_BEHIND(name) reinterpret_cast<decltype(&(name))>(twinwarp::cuda::find_behind(#name))

}  // namespace twinwarp::cuda
