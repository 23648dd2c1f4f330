#pragma once

#include <memory>

#include "core/backend_api/backend.h"

namespace twinwarp::internal::binary {

// The result is lazy: it reads the cubin, or runs ptxas, only when queried.
std::shared_ptr<const backend::MachineCode> machine_code_of(const backend::Image& image, int capability);

}  // namespace twinwarp::internal::binary
