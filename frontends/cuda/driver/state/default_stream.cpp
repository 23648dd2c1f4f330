#include "frontends/cuda/driver/state/default_stream.h"

#include <utility>

#include "frontends/cuda/shim/per_thread.h"

namespace twinwarp::driver {
namespace {

thread_local bool per_thread = false;

}  // namespace

bool uses_per_thread_stream() { return per_thread; }

}  // namespace twinwarp::driver

bool twinwarp_uses_per_thread_stream() { return twinwarp::driver::per_thread; }
bool twinwarp_use_per_thread_stream(bool use) { return std::exchange(twinwarp::driver::per_thread, use); }
