# The table names native functions that call into the device, so whatever reads it links the whole simulator.
set(simulator twinwarp_sim_device twinwarp_sim_check twinwarp_sim_jit twinwarp_sim_schedule twinwarp_sim_lift)

twinwarp_add_test(lift_test
  SOURCES band_product_test.cpp instruction_test.cpp rounding_test.cpp structure_test.cpp
  LIBRARIES ${simulator} twinwarp_sim_numerics)
target_compile_definitions(lift_test PRIVATE PTX_MANUAL_PATH="${PROJECT_SOURCE_DIR}/docs/ptx.md")
# The host's own arithmetic, in each rounding mode, is the reference.
set_source_files_properties(rounding_test.cpp PROPERTIES COMPILE_OPTIONS -frounding-math)

add_executable(write_ptx_manual EXCLUDE_FROM_ALL write_manual.cpp)
set_target_properties(write_ptx_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(write_ptx_manual PRIVATE ${simulator})
add_custom_target(ptx_manual COMMAND write_ptx_manual > "${PROJECT_SOURCE_DIR}/docs/ptx.md" VERBATIM)

add_executable(fit_sfu EXCLUDE_FROM_ALL ../../tools/sfu/fit.cpp)
set_target_properties(fit_sfu PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(fit_sfu PRIVATE twinwarp_sim_numerics)
