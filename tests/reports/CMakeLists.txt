twinwarp_add_test(reports_test
  SOURCES reports_test.cpp ../run/process.cpp
  LIBRARIES twinwarp_internal nlohmann_json::nlohmann_json)
target_compile_definitions(reports_test PRIVATE "TWINWARP_FAULTY_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/faulty.cu\"")
add_dependencies(reports_test twinwarp_cli twinwarp_cudart backend_sim)

set(programs "${PROJECT_BINARY_DIR}/tests/programs")
file(MAKE_DIRECTORY "${programs}")
add_custom_command(OUTPUT "${programs}/faulty"
  COMMAND "${TWINWARP_CUDA_ROOT}/bin/nvcc" -std=c++17 -g -lineinfo -arch=sm_90 -cudart shared
          "${CMAKE_CURRENT_SOURCE_DIR}/faulty.cu" -o "${programs}/faulty"
  DEPENDS faulty.cu
  VERBATIM)
target_sources(reports_test PRIVATE "${programs}/faulty")
