find_package(rapidcheck REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

twinwarp_add_test(core_test
  SOURCES build_test.cpp bundle_test.cpp cache_test.cpp runtime_test.cpp
  LIBRARIES twinwarp twinwarp_schema rapidcheck PkgConfig::xxhash)
target_compile_definitions(core_test PRIVATE "TWINWARP_CUDA_ROOT=\"${TWINWARP_CUDA_ROOT}\"")
add_dependencies(core_test backend_cuda backend_sim)
