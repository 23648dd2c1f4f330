// Casts a runtime type to the driver type with the same layout.
#pragma once

#include "frontends/cuda/runtime/state/entry.h"

namespace twinwarp::cudart {

template <typename Driver, typename Runtime>
Driver* as_driver(Runtime* pointer) {
  static_assert(sizeof(Driver) == sizeof(Runtime) &&
                alignof(Driver) == alignof(Runtime));  // NOLINT(bugprone-sizeof-expression)
  return reinterpret_cast<Driver*>(const_cast<std::remove_const_t<Runtime>*>(pointer));
}

}  // namespace twinwarp::cudart
