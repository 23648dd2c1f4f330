#include "frontends/cuda/driver/state/host_function.h"

namespace twinwarp::driver {

namespace {

thread_local bool is_in_callback = false;

}  // namespace

void set_in_callback(bool inside) { is_in_callback = inside; }

void forbid_in_callback() { require(!is_in_callback, CUDA_ERROR_NOT_PERMITTED); }

void call_host(const Stream& stream, CUhostFn function, void* data) {
  stream.call_host([=] { call_as_callback(function, data); });
}

}  // namespace twinwarp::driver
