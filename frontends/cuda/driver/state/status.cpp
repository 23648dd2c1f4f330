#include "frontends/cuda/driver/state/status.h"

#include "core/report/refusals.h"
#include "frontends/cuda/shim/messages.h"

namespace twinwarp::driver {

bool is_fault(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

void refuse(std::string_view what) { fail(static_cast<CUresult>(shim::refuse(what))); }
void refuse_probe(std::string_view what) { fail(static_cast<CUresult>(shim::refuse_probe(what))); }

void refuse(const Error& error) {
  internal::report::note_refusal(error.what());
  fail(static_cast<CUresult>(error.code()));
}

}  // namespace twinwarp::driver
