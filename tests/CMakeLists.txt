find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Tests are quick to run and slow to optimise.
add_compile_options(-O0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
set(test_environment "PYTHONDONTWRITEBYTECODE=1;TWINWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")

add_subdirectory(support)
include(support/CudaPrograms.cmake)

# twinwarp_add_test(NAME [FOLDERS folder...] [SOURCES file...] [LIBRARIES target...])
#
# One GoogleTest program, from SOURCES and the *_test.cpp files in FOLDERS, by default the current one. It is compiled
# as one translation unit, and CTest runs each of its tests in a process of its own.
function(twinwarp_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;SOURCES;LIBRARIES")
  if(NOT arg_FOLDERS)
    set(arg_FOLDERS .)
  endif()
  list(TRANSFORM arg_FOLDERS APPEND "/*_test.cpp")
  file(GLOB tests CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_executable(${name} ${arg_SOURCES} ${tests})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${TWINWARP_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${name} PRIVATE test_support GTest::gmock_main ${arg_LIBRARIES})
  add_dependencies(${name} twinwarp_cli twinwarp_hooks twinwarp_nvrtc12 twinwarp_nvrtc13_alias twinwarp_nvjitlink12
    twinwarp_nvjitlink13_alias twinwarp_nvml twinwarp_smi twinwarp_vendor twinwarp_clients twinwarp_host_io twinwarp_nvtx)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300
    ENVIRONMENT "TWINWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
endfunction()

# One CTest test for each test_*.py in the current folder, with the package that this build has made.
function(twinwarp_add_python_tests)
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    add_test(NAME Python.${name}
      COMMAND "${TWINWARP_PYTHON}" -m pytest -q -rs -p no:cacheprovider -p twinwarp.testing "${file}")
    set_tests_properties(Python.${name} PROPERTIES TIMEOUT 300
      ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;${test_environment}")
  endforeach()
endfunction()

# These mirror the source.
add_subdirectory(ptx)
add_subdirectory(core)
add_subdirectory(backend_sim)
add_subdirectory(frontends)
add_subdirectory(docs)

# These cross it.
add_subdirectory(cases)
add_subdirectory(clients)
add_subdirectory(contract)
add_subdirectory(counting)
add_subdirectory(debugger)
add_subdirectory(fuzz)
add_subdirectory(limits)
add_subdirectory(packages)
add_subdirectory(released)
add_subdirectory(shipped)
