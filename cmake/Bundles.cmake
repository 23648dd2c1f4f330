include_guard()

# Before `target` is built, the twinwarp command builds OUTPUT from SOURCES, into the folder of the target's program.
function(twinwarp_add_bundle target output)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;DEPENDS;OPTIONS")
  get_target_property(folder ${target} RUNTIME_OUTPUT_DIRECTORY)
  add_custom_command(OUTPUT "${folder}/${output}"
    COMMAND twinwarp_cli build ${arg_SOURCES} ${arg_OPTIONS} -o "${folder}/${output}"
    DEPENDS twinwarp_cli twinwarp ${arg_SOURCES} ${arg_DEPENDS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
  target_sources(${target} PRIVATE "${folder}/${output}")
endfunction()
