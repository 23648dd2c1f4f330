# What `twinwarp run` does for Python's CUDA clients on the simulator. cuda/hooks/python loads it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" twinwarp_clients/*.py)
foreach(source IN LISTS sources)
  add_custom_command(OUTPUT "${TWINWARP_PLUGIN_DIRECTORY}/${source}" DEPENDS "${source}"
    COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/${source}" "${TWINWARP_PLUGIN_DIRECTORY}/${source}"
    VERBATIM)
endforeach()
list(TRANSFORM sources PREPEND "${TWINWARP_PLUGIN_DIRECTORY}/")
add_custom_target(twinwarp_clients ALL DEPENDS ${sources})
install(DIRECTORY twinwarp_clients DESTINATION lib/twinwarp FILES_MATCHING PATTERN "*.py" PATTERN __pycache__ EXCLUDE)
