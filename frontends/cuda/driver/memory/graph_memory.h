// Lets cuMemFree and cuMemFreeAsync free what a graph launch has allocated.
#pragma once

#include "frontends/cuda/driver/state/status.h"

namespace twinwarp::driver::memory {

// Frees without synchronising, or returns false if no graph allocated `address`.
using GraphDeallocator = bool (*)(CUdeviceptr address);

// graph/ calls this before it hands out an address.
void set_graph_deallocator(GraphDeallocator deallocator);
bool free_graph_memory(CUdeviceptr address);

}  // namespace twinwarp::driver::memory
