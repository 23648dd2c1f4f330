# Copies the Python files under this folder to lib/twinwarp/DESTINATION, in the build tree and in an installation.
function(twinwarp_ship_python target destination)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.py)
  set(copies)
  foreach(source IN LISTS sources)
    cmake_path(SET shipped NORMALIZE "${destination}/${source}")
    add_custom_command(OUTPUT "${TWINWARP_PLUGIN_DIRECTORY}/${shipped}" DEPENDS "${source}"
      COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/${source}" "${TWINWARP_PLUGIN_DIRECTORY}/${shipped}"
      VERBATIM)
    list(APPEND copies "${TWINWARP_PLUGIN_DIRECTORY}/${shipped}")
    cmake_path(GET shipped PARENT_PATH folder)
    install(FILES "${source}" DESTINATION "lib/twinwarp/${folder}")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${copies})
endfunction()
