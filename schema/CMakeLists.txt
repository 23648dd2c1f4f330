find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_program(FLATC flatc REQUIRED)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/schema/bundle_generated.h")
add_custom_command(
  OUTPUT "${generated}"
  COMMAND "${FLATC}" --cpp --scoped-enums -o "${CMAKE_CURRENT_BINARY_DIR}/schema" "${CMAKE_CURRENT_SOURCE_DIR}/bundle.fbs"
  DEPENDS bundle.fbs
  VERBATIM)

add_library(twinwarp_schema INTERFACE "${generated}")
target_include_directories(twinwarp_schema SYSTEM INTERFACE "${CMAKE_CURRENT_BINARY_DIR}" "${FLATBUFFERS_INCLUDE_DIR}")
