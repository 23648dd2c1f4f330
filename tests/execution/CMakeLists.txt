twinwarp_add_test(execution_test
  SOURCES execution_test.cpp ../run/process.cpp
  LIBRARIES twinwarp nlohmann_json::nlohmann_json)
add_dependencies(execution_test twinwarp_cli twinwarp_cudart backend_sim)
target_compile_definitions(execution_test PRIVATE SCENES_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/execution.cu")
twinwarp_add_cuda_program(execution_test execution "${CMAKE_CURRENT_SOURCE_DIR}/execution.cu" -lineinfo)
twinwarp_add_cuda_program(execution_test execution_debug "${CMAKE_CURRENT_SOURCE_DIR}/execution.cu" -G)
