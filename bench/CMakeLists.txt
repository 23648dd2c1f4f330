find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB kernels CONFIGURE_DEPENDS *.cu)
list(FILTER kernels EXCLUDE REGEX "/(recording|tensor_hopper).cu$")
add_executable(twinwarp_bench ${sources})
set_target_properties(twinwarp_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
  UNITY_BUILD ${TWINWARP_UNITY})
target_link_libraries(twinwarp_bench PRIVATE twinwarp twinwarp_nvidia_driver benchmark::benchmark)
twinwarp_add_bundle(twinwarp_bench bench.twb SOURCES ${kernels})
twinwarp_add_bundle(twinwarp_bench hopper.twb SOURCES tensor_hopper.cu OPTIONS --arch sm_90a)
add_dependencies(twinwarp_bench backend_cuda backend_sim)

# The simulator compiles for this machine, so its peer gets the same.
set_source_files_properties(tensor.cpp throughput.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
set_source_files_properties(scale.cpp PROPERTIES COMPILE_OPTIONS -O3)
add_subdirectory(libraries)
add_subdirectory(suite)
