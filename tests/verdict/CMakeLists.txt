twinwarp_add_test(verdict_test
  SOURCES kernel_output_test.cpp verdict_test.cpp ../run/process.cpp
  LIBRARIES twinwarp nlohmann_json::nlohmann_json)
target_compile_definitions(verdict_test PRIVATE "TWINWARP_SIGNALS_SCRIPT=\"${CMAKE_CURRENT_SOURCE_DIR}/signals.py\"")
add_dependencies(verdict_test twinwarp_cli twinwarp_cudart12 twinwarp_nvrtc12 twinwarp_nvrtc13 twinwarp_nvjitlink12
  twinwarp_nvjitlink13)
twinwarp_add_cuda_program(verdict_test verdict_scenes "${CMAKE_CURRENT_SOURCE_DIR}/scenes.cu")
