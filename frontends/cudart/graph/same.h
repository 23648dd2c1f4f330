#pragma once

#include "frontends/cudart/entry.h"

namespace twinwarp::cudart {

// For a type that the two APIs lay out alike.
template <typename Driver, typename Runtime>
Driver* same(Runtime* pointer) {
  static_assert(sizeof(Driver) == sizeof(Runtime));
  return reinterpret_cast<Driver*>(pointer);
}

inline CUcontext bound_context() {
  CUcontext context = nullptr;
  check(cuCtxGetCurrent(&context));
  return context;
}

}  // namespace twinwarp::cudart
