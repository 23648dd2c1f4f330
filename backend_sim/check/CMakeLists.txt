file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(twinwarp_sim_check OBJECT ${sources})
target_link_libraries(twinwarp_sim_check PRIVATE twinwarp_sim_base)
