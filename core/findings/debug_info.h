#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "twinwarp/finding.h"

namespace twinwarp::internal::findings {

// Looks up a link-time address in an ELF file's DWARF and symbols. Returns the inlined frames too, innermost first.
// Returns nothing if libdw is not installed, or cannot read the file.
std::vector<Finding::Frame> frames_at(const std::string& binary, std::uintptr_t address);

}  // namespace twinwarp::internal::findings
