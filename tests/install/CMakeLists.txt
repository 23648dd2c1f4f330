add_test(NAME Install.AnOutsideProjectUsesAMovedPrefix
  COMMAND "${CMAKE_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}" "-DEXAMPLE=${PROJECT_SOURCE_DIR}/examples/embed"
          "-DGENERATOR=${CMAKE_GENERATOR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/moved_prefix.cmake")
set_tests_properties(Install.AnOutsideProjectUsesAMovedPrefix PROPERTIES TIMEOUT 300)
