// What CUDA 12's runtime has under a name that CUDA 13 declares otherwise.
#pragma once

#include <cuda_runtime_api.h>

#include "frontends/driver/common/forwards.h"

#define TWINWARP_VERSION_12(symbol, parameters)                           \
  TWINWARP_EXPORT cudaError_t version12_##symbol parameters asm(#symbol); \
  cudaError_t version12_##symbol parameters

// Keeps a failure as the thread's last error.
TWINWARP_EXPORT cudaError_t twinwarp_record_error(cudaError_t error);
