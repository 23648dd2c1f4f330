// Compiled once for each library, so that the rest of the folder is compiled only once.
#include "frontends/cuda/compilers/loader/real_name.h"

namespace twinwarp::compilers {

const char* const kRealLibrary = TWINWARP_REAL_LIBRARY;

}  // namespace twinwarp::compilers
