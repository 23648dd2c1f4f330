// Lets cuMemFree and cuMemFreeAsync free what a graph launch has allocated.
#pragma once

#include <optional>

#include "frontends/cuda/driver/state/status.h"
#include "twinwarp/memory.h"

namespace twinwarp::driver::memory {

// Frees without synchronising. The result keeps the memory mapped, and is empty if no graph allocated `address`.
using GraphDeallocator = std::optional<Memory> (*)(CUdeviceptr address);

// graph/ calls this before it hands out an address.
void set_graph_deallocator(GraphDeallocator deallocator);
std::optional<Memory> free_graph_memory(CUdeviceptr address);

}  // namespace twinwarp::driver::memory
