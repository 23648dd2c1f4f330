# The manual's examples must work as they are written.
twinwarp_add_test(docs_test)

# Each runs on the GPU if there is one, and otherwise on the simulator.
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/guide/*.cpp")
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  add_test(NAME Guide.Runs/${name} COMMAND guide_${name})
  set_tests_properties(Guide.Runs/${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${test_environment}")
endforeach()

add_test(NAME Install.AnOutsideProjectUsesAMovedPrefix
  COMMAND "${CMAKE_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}" "-DEXAMPLE=${PROJECT_SOURCE_DIR}/examples/embed"
          "-DGENERATOR=${CMAKE_GENERATOR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/moved_prefix.cmake")
set_tests_properties(Install.AnOutsideProjectUsesAMovedPrefix PROPERTIES TIMEOUT 300)

if(TARGET twinwarp_python)
  twinwarp_add_python_tests()
  cmake_path(GET TWINWARP_PYTHON PARENT_PATH python_folder)
  set(folders "${python_folder}" "${TWINWARP_CUDA_ROOT}/bin" "${PROJECT_BINARY_DIR}/bin")
  list(TRANSFORM folders PREPEND PATH=path_list_prepend:)
  set_property(TEST Python.test_manual PROPERTY ENVIRONMENT_MODIFICATION ${folders})
endif()
