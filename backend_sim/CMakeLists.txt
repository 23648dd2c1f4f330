find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

# Static and hidden, LLVM starts sooner and cannot clash with another in the same process.
llvm_map_components_to_libnames(llvm_libraries orcjit native passes debuginfodwarf)
add_library(twinwarp_llvm INTERFACE)
target_include_directories(twinwarp_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(twinwarp_llvm INTERFACE ${llvm_libraries})
target_link_options(twinwarp_llvm INTERFACE LINKER:--as-needed)

add_library(twinwarp_sim_base INTERFACE)
target_link_libraries(twinwarp_sim_base INTERFACE twinwarp_ptx fmt::fmt)

add_compile_options(${TWINWARP_SIMULATOR_OPTIONS})
add_subdirectory(lift)
add_subdirectory(schedule)
add_subdirectory(jit)
add_subdirectory(check)
add_subdirectory(device)

twinwarp_add_backend(backend_sim no_exit_handlers.cpp)
target_link_options(backend_sim PRIVATE LINKER:--wrap=__cxa_atexit)
target_link_libraries(backend_sim PRIVATE twinwarp_sim_device twinwarp_sim_check twinwarp_sim_jit twinwarp_sim_schedule twinwarp_sim_lift)
