add_library(twinwarp_sim_numerics STATIC ../numerics/soft_float.cpp)
target_include_directories(twinwarp_sim_numerics PUBLIC ..)

# Only these files see LLVM's headers.
add_library(twinwarp_sim_lift_ir OBJECT ir/builder.cpp ir/value.cpp marks.cpp)
target_link_libraries(twinwarp_sim_lift_ir PRIVATE twinwarp_sim_base twinwarp_llvm)

add_library(twinwarp_sim_lift STATIC
  $<TARGET_OBJECTS:twinwarp_sim_lift_ir>
  call_graph.cpp
  contraction.cpp
  flow.cpp
  form.cpp
  layout.cpp
  lift.cpp
  location.cpp
  manual.cpp
  operands.cpp
  plan.cpp
  registers.cpp
  routine.cpp
  special_registers.cpp
  table.cpp
  types.cpp
  instructions/approximate.cpp
  instructions/atomic.cpp
  instructions/comparison.cpp
  instructions/control.cpp
  instructions/conversion.cpp
  instructions/float.cpp
  instructions/integer.cpp
  instructions/logic.cpp
  instructions/memory.cpp
  instructions/rounding.cpp
  instructions/special_functions.cpp
  instructions/synchronization.cpp
  runtime/faults.cpp
  runtime/grid_sync.cpp
  runtime/library.cpp
  runtime/printf.cpp)
target_link_libraries(twinwarp_sim_lift
  PUBLIC twinwarp_sim_base
  PRIVATE twinwarp_sim_numerics $<LINK_ONLY:twinwarp_llvm>)
