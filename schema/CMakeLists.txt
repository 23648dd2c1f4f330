find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_program(FLATC flatc REQUIRED)

foreach(name bundle capture)
  set(header "${CMAKE_CURRENT_BINARY_DIR}/schema/${name}_generated.h")
  add_custom_command(
    OUTPUT "${header}"
    COMMAND "${FLATC}" --cpp --scoped-enums $<$<STREQUAL:${name},capture>:--gen-object-api>
            -o "${CMAKE_CURRENT_BINARY_DIR}/schema" "${CMAKE_CURRENT_SOURCE_DIR}/${name}.fbs"
    DEPENDS ${name}.fbs
    VERBATIM COMMAND_EXPAND_LISTS)
  list(APPEND generated "${header}")
endforeach()

add_library(twinwarp_schema INTERFACE ${generated})
target_include_directories(twinwarp_schema SYSTEM INTERFACE "${CMAKE_CURRENT_BINARY_DIR}" "${FLATBUFFERS_INCLUDE_DIR}")
