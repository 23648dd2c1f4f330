add_library(api_coverage STATIC coverage.cpp)
target_link_libraries(api_coverage PUBLIC twinwarp_cuda_headers fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(api_coverage PUBLIC OUR_LIBRARIES="${TWINWARP_PLUGIN_DIRECTORY}/cuda/")
add_dependencies(api_coverage twinwarp_cudart twinwarp_cudart12 twinwarp_nvrtc13 twinwarp_nvjitlink13)

twinwarp_add_test(api_test
  SOURCES api_test.cpp ../run/process.cpp
  LIBRARIES api_coverage twinwarp nlohmann_json::nlohmann_json)
target_compile_definitions(api_test PRIVATE
  COVERAGE_PATH="${PROJECT_SOURCE_DIR}/docs/api-coverage.md" TOOLKIT_PATH="${TWINWARP_CUDA_ROOT}")

add_executable(write_api_coverage EXCLUDE_FROM_ALL write_coverage.cpp)
set_target_properties(write_api_coverage PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(write_api_coverage PRIVATE api_coverage)
add_custom_target(api_manual COMMAND write_api_coverage > "${PROJECT_SOURCE_DIR}/docs/api-coverage.md" VERBATIM)
