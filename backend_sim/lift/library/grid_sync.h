// The grid barrier of libcudadevrt, which has no PTX for this device.
#pragma once

#include "backend_sim/lift/vocabulary.h"

namespace twinwarp::sim::lift::library {

Value emit_grid_handle(Builder& builder, const Values& arguments);
Value emit_grid_sync(Builder& builder, const Values& arguments);

}  // namespace twinwarp::sim::lift::library
