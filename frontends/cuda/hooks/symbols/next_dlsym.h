#pragma once

#include <dlfcn.h>

namespace twinwarp::hooks {

using Lookup = void*(void*, const char*);

// The `dlsym` behind our own. A sanitizer looks up symbols before it is ready, and a guarded static could deadlock with
// the loader's lock.
[[gnu::no_sanitize("address", "thread", "undefined")]] inline Lookup* next_dlsym() {
  static Lookup* known = nullptr;
  Lookup* found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (found == nullptr) {
    found = reinterpret_cast<Lookup*>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
    __atomic_store_n(&known, found, __ATOMIC_RELAXED);
  }
  return found;
}

}  // namespace twinwarp::hooks
