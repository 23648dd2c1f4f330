twinwarp_add_test(guide_test SOURCES guide_test.cpp LIBRARIES twinwarp)
target_compile_definitions(guide_test PRIVATE "TWINWARP_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

# Each runs on the GPU where there is one, and else on the simulator.
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/guide/*.cpp")
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  add_test(NAME Guide.Runs/${name} COMMAND guide_${name})
  set_tests_properties(Guide.Runs/${name} PROPERTIES
    TIMEOUT 300 ENVIRONMENT "TWINWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
endforeach()
