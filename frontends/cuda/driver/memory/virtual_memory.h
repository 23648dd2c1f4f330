// Look-ups in the reservations and mappings of the virtual memory API.
#pragma once

#include "frontends/cuda/driver/memory/block.h"

namespace twinwarp::driver::memory {

backend::VirtualMemory& virtual_memory();

std::optional<backend::Region> find_reservation(Address address);
std::optional<Block> find_mapped_block(Address address);
// Returns the contiguous accessible mappings, starting with the one that contains `address`.
std::optional<backend::Region> find_accessible_range(Address address);

}  // namespace twinwarp::driver::memory
