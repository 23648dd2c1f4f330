# What users have stored or linked against must keep working. ../frontends/python/test_released.py opens the pickles.

twinwarp_add_test(released_test)
foreach(stored 1/kernels.twb 1/program.twc)
  configure_file(${stored} "${PROJECT_BINARY_DIR}/tests/released/${stored}" COPYONLY)
endforeach()

file(GLOB schemas CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.fbs)
foreach(schema IN LISTS schemas)
  cmake_path(GET schema FILENAME name)
  add_test(NAME Released.TheSchemaHasOnlyGrown/${schema}
    COMMAND "${FLATC}" --conform "${CMAKE_CURRENT_SOURCE_DIR}/${schema}" "${PROJECT_SOURCE_DIR}/schema/${name}")
endforeach()

add_test(NAME Released.OnlyOurNamesAreExported
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARIES=${PROJECT_BINARY_DIR}/lib"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake")
