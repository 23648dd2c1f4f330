set(program "${programs}/parity_steps")
twinwarp_cuda_object("${program}.o" "${CMAKE_CURRENT_SOURCE_DIR}/steps.cu" -arch=sm_80)
add_custom_command(OUTPUT "${program}"
  COMMAND "${TWINWARP_CUDA_ROOT}/bin/nvcc" -arch=sm_80 -cudart shared "${program}.o" -o "${program}"
  DEPENDS "${program}.o"
  VERBATIM)

twinwarp_add_test(parity_test
  SOURCES commands_test.cpp fixture_test.cpp formats_test.cpp "${program}"
  LIBRARIES twinwarp_outcome nlohmann_json::nlohmann_json)
add_dependencies(parity_test twinwarp_cli twinwarp_cudart backend_cuda backend_sim)
