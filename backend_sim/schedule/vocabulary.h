// The names of the contract with the lifter, which every file of the schedules uses.
#pragma once

#include "backend_sim/ir/lifted_kernel.h"
#include "backend_sim/ir/marks.h"

namespace twinwarp::sim::schedule {

using ir::BarrierCall;
using ir::CollectiveCall;
using ir::immediate_of;
using ir::LiftedKernel;
using ir::Mark;
using ir::mark_of;
using ir::MarkBuilder;
using ir::MemoryCall;
using ir::native_kind;
using ir::NativeKind;
using ir::Natives;
using ir::Ordering;
using ir::PerStrandCall;

}  // namespace twinwarp::sim::schedule
