#pragma once

#include <string>

#include "core/system/elf_file.h"

namespace twinwarp::internal::binary {

// ptxas keeps a cubin's PTX with a blank line for each `.loc` and `.file`. This restores them from the cubin's two line
// tables, which map an address to a line of the source and of the PTX. No line of `ptx` moves. It is returned unchanged
// if the tables are missing or cannot be read.
std::string with_source_lines(std::string ptx, const system::ElfFile& cubin);

}  // namespace twinwarp::internal::binary
