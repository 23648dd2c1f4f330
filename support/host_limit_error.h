#pragma once

#include "twinwarp/error.h"

namespace twinwarp {

// The host has run out of something, where a GPU would have gone on. CUDA's code for that would hide the cause.
class TWINWARP_API HostLimitError : public Error {
 public:
  HostLimitError(std::string cause, std::string remedy)
      : Error({.code = Code::kOutOfMemory, .cause = std::move(cause), .remedy = std::move(remedy)}) {}
};

}  // namespace twinwarp
