# Part of the installed package, so it uses only the package's targets.
include_guard()

# twinwarp_add_bundle(TARGET NAME SOURCES file... [OPTIONS flag...] [DEPENDS file...])
#
# Runs `twinwarp build` on SOURCES, and embeds the bundle in TARGET, whose code includes "NAME.twb.h" and calls
# `twinwarp::embedded::NAME()`. A NAME that ends in ".twb" is not embedded: the bundle is written next to TARGET's executable.
function(twinwarp_add_bundle target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;DEPENDS;OPTIONS")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: twinwarp_add_bundle(TARGET NAME SOURCES file... [OPTIONS flag...] [DEPENDS file...])")
  endif()

  if(name MATCHES "\\.twb$")
    get_target_property(folder ${target} RUNTIME_OUTPUT_DIRECTORY)
    if(NOT folder)
      set(folder "${CMAKE_CURRENT_BINARY_DIR}")
    endif()
    set(bundle "${folder}/${name}")
  elseif(name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    set(bundle "${CMAKE_CURRENT_BINARY_DIR}/${target}_bundles/${name}.twb")
    _twinwarp_embed(${target} ${name} "${bundle}")
  else()
    message(FATAL_ERROR "twinwarp_add_bundle: '${name}' is neither a C++ identifier nor a file name that ends in .twb")
  endif()

  add_custom_command(OUTPUT "${bundle}"
    COMMAND twinwarp::cli build ${arg_SOURCES} ${arg_OPTIONS} -o "${bundle}" --depfile "${bundle}.d"
    DEPFILE "${bundle}.d"
    DEPENDS twinwarp::cli twinwarp::twinwarp ${arg_SOURCES} ${arg_DEPENDS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
  target_sources(${target} PRIVATE "${bundle}")
endfunction()

function(_twinwarp_embed target name bundle)
  string(MAKE_C_IDENTIFIER "of_${target}" scope)
  # Quoted once for the assembler, and then again for C++.
  string(REGEX REPLACE "([\\\\\"])" "\\\\\\\\\\\\\\1" quoted_bundle "${bundle}")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded.h.in" "${bundle}.h" @ONLY)
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded.cpp.in" "${bundle}.cpp" @ONLY)
  # Link-time optimisation does not see the symbols that assembly defines.
  set_source_files_properties("${bundle}.cpp" PROPERTIES OBJECT_DEPENDS "${bundle}" COMPILE_OPTIONS -fno-lto)
  target_sources(${target} PRIVATE "${bundle}.cpp")
  cmake_path(GET bundle PARENT_PATH folder)
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
