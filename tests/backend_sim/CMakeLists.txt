# These link the simulator's own code.
twinwarp_add_test(sim_unit_test FOLDERS check host lift observe LIBRARIES twinwarp_llvm)
twinwarp_link_simulator(sim_unit_test)
# The host's own arithmetic, in each rounding mode, is the reference.
set_source_files_properties(lift/rounding_test.cpp PROPERTIES COMPILE_OPTIONS -frounding-math)

# These load it as a plugin.
twinwarp_add_test(sim_test FOLDERS exec jit memory models schedule shake SOURCES schedule/generator.cpp LIBRARIES twinwarp_ptx)
add_dependencies(sim_test core_test)  # For its program two_architectures.
twinwarp_add_cuda_program(sim_test execution exec/execution.cu -lineinfo)
twinwarp_add_cuda_program(sim_test execution_debug exec/execution.cu -G)
twinwarp_add_cuda_program(sim_test bound_by_openmp exec/bound_by_openmp.cu)
twinwarp_add_cuda_program(sim_test memory_uses memory/uses.cu)
twinwarp_add_cuda_program(sim_test wide_accesses models/wide.cu)
twinwarp_add_cuda_program(sim_test orders shake/orders.cu)

add_executable(write_ptx_manual EXCLUDE_FROM_ALL lift/write_manual.cpp)
twinwarp_link_simulator(write_ptx_manual)
add_custom_target(ptx_manual COMMAND write_ptx_manual > "${PROJECT_SOURCE_DIR}/docs/ptx.md" VERBATIM)

add_executable(fit_sfu EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/tools/sfu/fit.cpp")

add_subdirectory(lift/validation)
