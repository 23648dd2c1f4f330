if(NOT TARGET twinwarp_python)
  return()
endif()

twinwarp_add_python_tests()

add_executable(launch_numba launch_numba.cpp)
set_target_properties(launch_numba PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(launch_numba PRIVATE twinwarp)
set_property(TEST Python.test_numba APPEND PROPERTY ENVIRONMENT "LAUNCH_NUMBA=$<TARGET_FILE:launch_numba>")
