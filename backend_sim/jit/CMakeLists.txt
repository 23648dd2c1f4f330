add_library(twinwarp_sim_jit OBJECT compiled.cpp compiler.cpp host_x86.cpp object_code.cpp own_library.cpp)
target_link_libraries(twinwarp_sim_jit PRIVATE twinwarp_sim_base twinwarp_llvm)
# The disk cache knows a build by it.
target_link_options(twinwarp_sim_jit INTERFACE LINKER:--build-id)
