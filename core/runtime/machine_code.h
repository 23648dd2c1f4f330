#pragma once

#include <memory>

#include "core/backend_api/backend.h"

namespace twinwarp::internal {

// It reads and assembles nothing until it is asked.
std::shared_ptr<const backend::MachineCode> machine_code_of(const backend::Image& image, int capability);

}  // namespace twinwarp::internal
