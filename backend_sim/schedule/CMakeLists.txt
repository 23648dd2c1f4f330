add_library(twinwarp_sim_schedule OBJECT
  block_ir.cpp
  canonical_nan.cpp
  passes.cpp
  spins.cpp
  thread_schedule.cpp
  waits.cpp
  warp/bounds.cpp
  warp/control.cpp
  warp/divergence.cpp
  warp/flow.cpp
  warp/lanes.cpp
  warp/memory.cpp
  warp/pattern.cpp
  warp/prepare.cpp
  warp/shape.cpp
  warp/strand_ir.cpp
  warp/strand_loop.cpp
  warp/warp_schedule.cpp
  warp/wide_masks.cpp
  warp/widen.cpp)
target_link_libraries(twinwarp_sim_schedule PRIVATE twinwarp_sim_base twinwarp_llvm)
