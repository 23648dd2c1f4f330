// The grid barrier of libcudadevrt, which has no PTX for this device.
#pragma once

#include "backend_sim/lift/ir/builder.h"

namespace twinwarp::sim {

Value emit_grid_handle(Builder& builder, const Values& arguments);
Value emit_grid_sync(Builder& builder, const Values& arguments);

}  // namespace twinwarp::sim
