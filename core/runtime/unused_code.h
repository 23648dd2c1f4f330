// Coverage lists the kernels of modules that no device ever loads, too.
#pragma once

#include <string_view>

namespace twinwarp::internal::runtime {

// Does nothing unless coverage is on.
void list_in_coverage(std::string_view name, std::string_view ptx);

// Which of a fatbin's PTX would run depends on the simulated model. So it is read once a device is open, or else as it
// is unregistered.
void note_registered_fatbin(const void* wrapper);
void note_unregistered_fatbin(const void* wrapper);
void count_registered_fatbins(int capability);

}  // namespace twinwarp::internal::runtime
