cmake_minimum_required(VERSION 3.25)
project(twinwarp VERSION 0.1.0 LANGUAGES C CXX ASM)

option(TWINWARP_BUILD_TESTS "Build the tests and the benchmarks" ON)
option(TWINWARP_REMEMBER_TOOLKIT "At run time, prefer the CUDA toolkit that the build used" ON)
set(TWINWARP_PYTHON "" CACHE FILEPATH "A Python with tests/requirements.txt. With none, nothing uses Python.")
set(TWINWARP_SANITIZE "" CACHE STRING "address or thread, for scripts/sanitize")
if(SKBUILD)
  set(TWINWARP_PYTHON "${Python_EXECUTABLE}")
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Settings)
include(Dependencies)
include(Bundles)
include(Components)
include(SelfContained)

twinwarp_component(core/include/twinwarp)
twinwarp_component(support USES core/include/twinwarp)
twinwarp_component(support/cxx_runtime USES support)
twinwarp_component(support/fmt EXCLUDE library.cpp)
add_subdirectory(schema)
add_subdirectory(ptx)
add_subdirectory(core)
add_subdirectory(backend_cuda)
add_subdirectory(backend_sim)
add_subdirectory(frontends)
twinwarp_enforce_layers(
  support

  ptx

  core

  backend_cuda

  frontends

  backend_sim
)

# The installed package's names, so that this project and one that includes it use them too.
add_library(twinwarp::twinwarp ALIAS twinwarp)
add_executable(twinwarp::cli ALIAS twinwarp_cli)
include(Install)

if(NOT SKBUILD AND NOT TWINWARP_PORTABLE)
  add_subdirectory(examples)
endif()

if(TWINWARP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
