// What the other memory calls ask of reserved addresses and their mappings.
#pragma once

#include "frontends/driver/memory/blocks.h"

namespace twinwarp::driver {

backend::VirtualMemory& virtual_memory();

std::optional<backend::Region> find_reservation(Address address);
std::optional<Block> find_mapped_block(Address address);
// The mappings from the one that holds `address` on, for as long as they lie side by side and have been given access.
std::optional<backend::Region> find_accessible_run(Address address);

}  // namespace twinwarp::driver
