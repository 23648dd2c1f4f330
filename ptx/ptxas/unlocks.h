// For sm_90 and later, ptxas 12.8 to 13.0 may move a warp collective, such as a shuffle, above an earlier store. If
// that store releases a lock on which other lanes of the warp spin, the kernel never ends.
#pragma once

#include <string>
#include <string_view>

namespace twinwarp::ptx {

// In a module that has collectives and may spin, puts a `pmevent` after each instruction that could release a lock.
// ptxas moves no collective across it, and unlike a fence it hides no race from the checks. Line numbers are preserved.
// Throws ParseError.
std::string with_unlocks_kept_in_place(std::string_view text);

}  // namespace twinwarp::ptx
