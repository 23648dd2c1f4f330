set(program "${PROJECT_BINARY_DIR}/tests/programs/parity_steps")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/tests/programs")
add_custom_command(OUTPUT "${program}"
  COMMAND "${TWINWARP_CUDA_ROOT}/bin/nvcc" -arch=sm_80 -cudart shared "${CMAKE_CURRENT_SOURCE_DIR}/steps.cu" -o "${program}"
  DEPENDS steps.cu
  VERBATIM)

twinwarp_add_test(parity_test
  SOURCES commands_test.cpp fixture_test.cpp formats_test.cpp "${program}"
  LIBRARIES twinwarp_outcome nlohmann_json::nlohmann_json)
add_dependencies(parity_test twinwarp_cli twinwarp_cudart backend_cuda backend_sim)
