// For LD_AUDIT: the dynamic loader then finds no NVRTC, by any path. See rtld-audit(7).
#include <link.h>

#include <cstring>

#include "twinwarp/export.h"

extern "C" TWINWARP_API unsigned la_version(unsigned /*offered*/) { return 1; }

extern "C" TWINWARP_API char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned /*flag*/) {
  return std::strstr(name, "libnvrtc") != nullptr ? nullptr : const_cast<char*>(name);
}
