if(NOT TARGET twinwarp_python)
  return()
endif()

# One test for each file.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  add_test(NAME Python.${name}
    COMMAND "${TWINWARP_PYTHON}" -m pytest -q -rs -p no:cacheprovider -p twinwarp.testing "${file}")
  set_tests_properties(Python.${name} PROPERTIES TIMEOUT 300 ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;TWINWARP_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
endforeach()

add_executable(launch_numba launch_numba.cpp)
set_target_properties(launch_numba PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(launch_numba PRIVATE twinwarp)
set_property(TEST Python.test_numba APPEND PROPERTY ENVIRONMENT "LAUNCH_NUMBA=$<TARGET_FILE:launch_numba>")

cmake_path(GET TWINWARP_PYTHON PARENT_PATH python_folder)
set(folders "${python_folder}" "${TWINWARP_CUDA_ROOT}/bin" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
list(TRANSFORM folders PREPEND PATH=path_list_prepend:)
set_property(TEST Python.test_manual PROPERTY ENVIRONMENT_MODIFICATION ${folders})
