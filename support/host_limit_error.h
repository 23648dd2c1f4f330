#pragma once

#include "twinwarp/error.h"

namespace twinwarp {

// The host ran out of a resource that a GPU would not have needed. CUDA's code alone would hide that cause.
class TWINWARP_API HostLimitError : public Error {
 public:
  HostLimitError(std::string cause, std::string remedy)
      : Error({.code = Code::kOutOfMemory, .cause = std::move(cause), .remedy = std::move(remedy)}) {}
};

}  // namespace twinwarp
