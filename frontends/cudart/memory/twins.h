// For the runtime's types that are the driver's under other names.
#pragma once

#include "frontends/cudart/entry.h"

namespace twinwarp::cudart {

template <typename Driver, typename Runtime>
Driver* as(Runtime* pointer) {
  static_assert(sizeof(Driver) == sizeof(Runtime) &&
                alignof(Driver) == alignof(Runtime));  // NOLINT(bugprone-sizeof-expression)
  return reinterpret_cast<Driver*>(const_cast<std::remove_const_t<Runtime>*>(pointer));
}

}  // namespace twinwarp::cudart
