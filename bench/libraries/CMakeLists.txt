# A program of its own, since it calls our CUDA libraries, and twinwarp_bench calls NVIDIA's driver.
add_executable(twinwarp_library_bench gemm.cpp)
set_target_properties(twinwarp_library_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/..")
target_link_libraries(twinwarp_library_bench PRIVATE twinwarp_cublas13 twinwarp_cudart twinwarp_cuda_headers
  twinwarp_vendor_headers benchmark::benchmark_main ${CMAKE_DL_LIBS})
target_compile_definitions(twinwarp_library_bench PRIVATE OPENBLAS="${TWINWARP_OPENBLAS}/lib/libscipy_openblas.so")
add_dependencies(twinwarp_library_bench twinwarp_vendor)
