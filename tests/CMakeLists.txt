find_package(GTest REQUIRED)
include(GoogleTest)

# Tests are quick to run and slow to optimise.
add_compile_options(-O0)

# One GoogleTest program, whose tests CTest runs each in a process of its own.
function(twinwarp_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name} PRIVATE GTest::gmock_main fmt::fmt ${arg_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300
    ENVIRONMENT "TWINWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS "*/CMakeLists.txt")
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
