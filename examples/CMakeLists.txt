find_path(STB_INCLUDE_DIR stb/stb_image_write.h REQUIRED)
# Static, so that the program can be carried to a machine that has only a GPU.
find_library(STB_LIBRARY libstb.a REQUIRED)

add_executable(raytrace raytrace/main.cpp)
set_target_properties(raytrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(raytrace SYSTEM PRIVATE "${STB_INCLUDE_DIR}")
target_link_libraries(raytrace PRIVATE twinwarp "${STB_LIBRARY}")

# The manual's examples, one program for each page. Each checks its own results.
file(GLOB pages CONFIGURE_DEPENDS guide/*.cpp)
if(NOT TWINWARP_BUILD_TESTS)
  list(FILTER pages EXCLUDE REGEX "/capture.cpp$")  # It needs GoogleTest.
endif()
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  add_executable(guide_${name} "${page}")
  set_target_properties(guide_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
  target_link_libraries(guide_${name} PRIVATE twinwarp)
  add_dependencies(guide_${name} backend_cuda backend_sim)
endforeach()
twinwarp_add_bundle(guide_library kernels SOURCES guide/library.cu)
if(TWINWARP_BUILD_TESTS)
  find_package(GTest REQUIRED)
  target_link_libraries(guide_capture PRIVATE GTest::gtest_main)
  twinwarp_add_bundle(guide_capture kernels SOURCES guide/library.cu)
endif()

# embed/ is a project of its own, which a test builds against an installation. Here it is compiled for the linters.
add_executable(embed embed/main.cpp)
set_target_properties(embed PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples/embedded")
target_link_libraries(embed PRIVATE twinwarp)
twinwarp_add_bundle(embed kernels SOURCES embed/kernels.cu)
