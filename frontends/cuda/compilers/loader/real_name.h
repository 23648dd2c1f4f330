#pragma once

namespace twinwarp::compilers {

// The SONAME of the NVIDIA library that this one wraps.
extern const char* const kRealLibrary;

}  // namespace twinwarp::compilers
