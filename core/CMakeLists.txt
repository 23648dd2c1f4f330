find_package(PkgConfig REQUIRED)
pkg_check_modules(formats REQUIRED IMPORTED_TARGET libzstd liblz4 libxxhash)

twinwarp_component(backend_api USES /support PUBLIC_LIBRARIES twinwarp_cuda_headers)
twinwarp_component(system USES /support)
twinwarp_component(raw USES backend_api)
twinwarp_component(report USES /support)
twinwarp_component(tooling USES /support)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(twinwarp SHARED ${sources})
twinwarp_hide_other_symbols(twinwarp)
# Source keeps working from release to release, and a binary only within one minor version. A wheel holds no links.
if(NOT SKBUILD)
  set_target_properties(twinwarp PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
target_compile_features(twinwarp PUBLIC cxx_std_20)
target_include_directories(twinwarp PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(twinwarp PRIVATE
  twinwarp_schema twinwarp_ptx twinwarp_cuda_headers
  fmt::fmt nlohmann_json::nlohmann_json PkgConfig::formats Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(compile/toolkit.cpp PROPERTIES
  COMPILE_DEFINITIONS "TWINWARP_CUDA_ROOT=\"${TWINWARP_CUDA_ROOT}\"")
set_source_files_properties(builder/build.cpp PROPERTIES COMPILE_DEFINITIONS "TWINWARP_VERSION=\"${PROJECT_VERSION}\"")
