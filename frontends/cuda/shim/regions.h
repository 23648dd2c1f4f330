// How our NVTX library tells our driver of a pool's regions. None of these initialises CUDA, and each does nothing
// unless the process has a device with checks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "frontends/cuda/shim/call_forwarding.h"

// As backend::Checking's add_region, free_region and remove_pieces.
TWINWARP_EXPORT void twinwarp_add_region(std::uintptr_t start, std::size_t bytes);
TWINWARP_EXPORT void twinwarp_free_region(std::uintptr_t start);
TWINWARP_EXPORT void twinwarp_remove_regions(std::uintptr_t start, std::size_t bytes);
