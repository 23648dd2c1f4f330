twinwarp_add_test(reports_test
  SOURCES reports_test.cpp ../run/process.cpp
  LIBRARIES twinwarp nlohmann_json::nlohmann_json)
target_compile_definitions(reports_test PRIVATE "TWINWARP_FAULTY_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/faulty.cu\"")
add_dependencies(reports_test twinwarp_cli twinwarp_cudart backend_sim)

twinwarp_cuda_object("${programs}/faulty.o" "${CMAKE_CURRENT_SOURCE_DIR}/faulty.cu" -std=c++17 -g -lineinfo -arch=sm_90)
add_custom_command(OUTPUT "${programs}/faulty"
  COMMAND "${TWINWARP_CUDA_ROOT}/bin/nvcc" -arch=sm_90 -cudart shared "${programs}/faulty.o" -o "${programs}/faulty"
  DEPENDS "${programs}/faulty.o"
  VERBATIM)
target_sources(reports_test PRIVATE "${programs}/faulty")
