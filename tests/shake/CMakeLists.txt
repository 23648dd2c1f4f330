twinwarp_add_test(shake_test
  SOURCES shake_test.cpp ../run/process.cpp
  LIBRARIES twinwarp nlohmann_json::nlohmann_json)
add_dependencies(shake_test twinwarp_cli twinwarp_cudart backend_sim)
twinwarp_add_cuda_program(shake_test orders "${CMAKE_CURRENT_SOURCE_DIR}/orders.cu")
