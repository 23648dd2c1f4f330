find_package(PkgConfig REQUIRED)
pkg_check_modules(formats REQUIRED IMPORTED_TARGET libzstd liblz4 libxxhash)

add_library(twinwarp_backend_interface INTERFACE)
target_include_directories(twinwarp_backend_interface INTERFACE include interface)

add_library(twinwarp SHARED
  src/bundle/architecture.cpp
  src/bundle/bundle.cpp
  src/bundle/format.cpp
  src/bundle/names.cpp
  src/bundle/raw_image.cpp
  src/compile/build.cpp
  src/compile/nvcc.cpp
  src/compile/nvrtc.cpp
  src/compile/ptxas.cpp
  src/compile/signature.cpp
  src/compile/source.cpp
  src/compile/standard_headers.cpp
  src/compile/toolkit.cpp
  src/runtime/arguments.cpp
  src/runtime/device.cpp
  src/runtime/environment.cpp
  src/runtime/kernel.cpp
  src/runtime/memory.cpp
  src/runtime/module.cpp
  src/runtime/report.cpp
  src/runtime/stream.cpp
  src/runtime/stream_order.cpp
  src/support/files.cpp
  src/support/process.cpp)
target_include_directories(twinwarp PUBLIC include PRIVATE interface internal src)
target_link_libraries(twinwarp PRIVATE
  twinwarp_schema twinwarp_ptx twinwarp_cuda_headers
  fmt::fmt nlohmann_json::nlohmann_json PkgConfig::formats Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(src/compile/toolkit.cpp PROPERTIES
  COMPILE_DEFINITIONS "TWINWARP_CUDA_ROOT=\"${TWINWARP_CUDA_ROOT}\"")
set_source_files_properties(src/compile/build.cpp PROPERTIES COMPILE_DEFINITIONS "TWINWARP_VERSION=\"${PROJECT_VERSION}\"")

# What the frontends may use beyond the public headers. It is no promise to anyone else.
add_library(twinwarp_internal INTERFACE)
target_include_directories(twinwarp_internal INTERFACE internal)
target_link_libraries(twinwarp_internal INTERFACE twinwarp)
