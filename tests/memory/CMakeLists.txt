twinwarp_add_test(memory_test SOURCES memory_test.cpp ../run/process.cpp
  LIBRARIES twinwarp nlohmann_json::nlohmann_json)
twinwarp_add_cuda_program(memory_test memory_uses "${CMAKE_CURRENT_SOURCE_DIR}/uses.cu")
add_dependencies(memory_test twinwarp_cli twinwarp_cudart backend_sim)
