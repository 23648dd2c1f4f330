# What our libcuda and our libcudart both need. It holds no CUDA state.
add_library(twinwarp_cuda_common STATIC messages.cpp)
target_include_directories(twinwarp_cuda_common PUBLIC .)
target_link_libraries(twinwarp_cuda_common PUBLIC twinwarp_cuda_headers)

# Writes `macro(NAME)` for each name that one of the pairs of PATTERN and FORM finds in the text.
function(twinwarp_list_names path macro text)
  set(lines "")
  while(ARGN)
    list(POP_FRONT ARGN pattern form)
    string(REGEX MATCHALL "${pattern}" matches "${text}")
    list(TRANSFORM matches REPLACE "${pattern}" "${macro}(${form})")
    list(APPEND lines ${matches})
  endwhile()
  list(REMOVE_DUPLICATES lines)
  list(JOIN lines "\n" lines)
  file(CONFIGURE OUTPUT "${path}" CONTENT "// NOLINTBEGIN\n@lines@\n// NOLINTEND\n" @ONLY)
endfunction()

# lib/twinwarp/cuda/libNAME.so.VERSION, which stands in for NVIDIA's library of that name. It exports every function
# that starts with PREFIX in the toolkit's HEADERS or is in UNDECLARED: those that SOURCES do not define are refused
# by name.
function(twinwarp_add_cuda_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "VERSION;PREFIX;RESULTS" "HEADERS;UNDECLARED;SOURCES")
  list(TRANSFORM arg_UNDECLARED REPLACE "(.+)" "API \\1(" OUTPUT_VARIABLE text)
  foreach(header IN LISTS arg_HEADERS)
    if(EXISTS "${TWINWARP_CUDA_ROOT}/include/${header}")
      file(STRINGS "${TWINWARP_CUDA_ROOT}/include/${header}" lines REGEX "API|^cu|#define cu|= +[0-9]")
      list(JOIN lines "\n" lines)
      string(APPEND text "${lines}\n")
    endif()
  endforeach()
  set(function "(_*${arg_PREFIX}[A-Z][A-Za-z0-9_]*)")
  twinwarp_list_names("${CMAKE_CURRENT_BINARY_DIR}/functions.inc" TWINWARP_FUNCTION "${text}"
    "API[ \n]+${function} *\\(" "\\1"
    "#define cu[A-Za-z0-9_]+ +(cu[A-Za-z0-9]+_v[0-9])" "\\1"
    "_PT..\\(${function}\\)" "\\1"
    "_PTDS\\(${function}\\)" "\\1_ptds"
    "_PTSZ\\(${function}\\)" "\\1_ptsz")
  twinwarp_list_names("${CMAKE_CURRENT_BINARY_DIR}/results.inc" TWINWARP_RESULT "${text}"
    " ((${arg_RESULTS})[A-Za-z0-9_]*) += " "\\1")

  set(target twinwarp_${name})
  set(folder "${TWINWARP_PLUGIN_DIRECTORY}/cuda")
  add_library(${target} SHARED ${arg_SOURCES} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/refusals.cpp")
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${arg_VERSION} LIBRARY_OUTPUT_DIRECTORY "${folder}")
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(${target} PRIVATE twinwarp_cuda_common)
  # Handles must outlive a dlclose, and a program's function of the same name must not catch our own calls.
  target_link_options(${target} PRIVATE
    LINKER:-z,nodelete LINKER:-Bsymbolic-functions "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  # `twinwarp run` preloads it by a name that no RPATH can lead to NVIDIA's library.
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E create_symlink "$<TARGET_FILE_NAME:${target}>" "${folder}/lib${target}.so" VERBATIM)
endfunction()
