twinwarp_add_test(lift_test
  SOURCES band_product_test.cpp instruction_test.cpp rounding_test.cpp scheduled_ir_test.cpp structure_test.cpp
  LIBRARIES twinwarp_llvm)
# The table names natives that call into the device, so whatever reads it links the whole simulator.
twinwarp_link_simulator(lift_test)
target_compile_definitions(lift_test PRIVATE PTX_MANUAL_PATH="${PROJECT_SOURCE_DIR}/docs/ptx.md")
# The host's own arithmetic, in each rounding mode, is the reference.
set_source_files_properties(rounding_test.cpp PROPERTIES COMPILE_OPTIONS -frounding-math)

add_executable(write_ptx_manual EXCLUDE_FROM_ALL write_manual.cpp)
set_target_properties(write_ptx_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
twinwarp_link_simulator(write_ptx_manual)
add_custom_target(ptx_manual COMMAND write_ptx_manual > "${PROJECT_SOURCE_DIR}/docs/ptx.md" VERBATIM)

add_executable(fit_sfu EXCLUDE_FROM_ALL ../../tools/sfu/fit.cpp)
set_target_properties(fit_sfu PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
