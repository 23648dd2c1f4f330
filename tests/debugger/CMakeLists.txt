# These drive a real gdb in batch mode.
if(NOT TWINWARP_PYTHON)
  return()
endif()

list(APPEND test_environment "TWINWARP_BUILD=${PROJECT_BINARY_DIR}" "TWINWARP_TOOLKIT=${TWINWARP_CUDA_ROOT}")
twinwarp_add_python_tests()

function(add_debugged_program name)
  set(sources ${ARGN})
  list(FILTER sources INCLUDE REGEX "\\.cu$")
  set(program "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_custom_command(OUTPUT "${program}" DEPENDS ${sources} kernels.cu WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMAND "${TWINWARP_CUDA_ROOT}/bin/nvcc" -std=c++17 -arch=sm_90 ${ARGN} -o "${program}" VERBATIM)
  add_custom_target(debugged_${name} ALL DEPENDS "${program}")
endfunction()

add_debugged_program(full -g -G app.cu)
add_debugged_program(lines -lineinfo -O2 app.cu)
add_debugged_program(bare app.cu)
add_debugged_program(linked -g -G -rdc=true linked.cu helpers.cu)
