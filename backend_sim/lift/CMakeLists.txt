file(GLOB sources CONFIGURE_DEPENDS ../numerics/*.cpp)
add_library(twinwarp_sim_numerics STATIC ${sources})

# Only these files see LLVM's headers.
add_library(twinwarp_sim_lift_ir OBJECT ir/builder.cpp ir/lines.cpp ir/look_up.cpp ir/value.cpp marks.cpp)
target_link_libraries(twinwarp_sim_lift_ir PRIVATE twinwarp_sim_base twinwarp_llvm)

file(GLOB sources CONFIGURE_DEPENDS *.cpp check/*.cpp instructions/*.cpp runtime/*.cpp validation/*.cpp)
list(FILTER sources EXCLUDE REGEX "/marks.cpp$")
add_library(twinwarp_sim_lift STATIC $<TARGET_OBJECTS:twinwarp_sim_lift_ir> ${sources})
target_link_libraries(twinwarp_sim_lift
  PUBLIC twinwarp_sim_base
  PRIVATE twinwarp_sim_numerics $<LINK_ONLY:twinwarp_llvm>)
