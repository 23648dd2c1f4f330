// Lets a debugger follow device pointers. Under one, device memory is mapped at its own addresses too, with no access.
// So the program still faults there, while Linux lets a debugger read it.
#pragma once

#include "backend_sim/host/shared_file.h"
#include "twinwarp/types.h"

namespace twinwarp::sim::host::debugger_views {

// Call this before the process opens a device.
void enable();
bool are_enabled();

// These two do nothing unless views are enabled. The caller has reserved the addresses.
void add(const SharedFile& file, Address start, std::size_t bytes);
void remove(Address start, std::size_t bytes);

// While one lives, the debugger can write the views too.
class Writable {
 public:
  Writable();
  ~Writable();
  Writable(const Writable&) = delete;
  Writable& operator=(const Writable&) = delete;
};

}  // namespace twinwarp::sim::host::debugger_views
