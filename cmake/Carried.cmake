# What the portable packages carry of other projects.
set(toolchain "${TWINWARP_PORTABLE}/toolchain")

# elfutils' libdw, for the source lines of a host stack. It is a file of its own, so that a user can replace it as the
# LGPL requires. It has our name and holds its dependencies, so that it shadows nothing in the program.
set(archives elf z zstd lzma bz2)
list(TRANSFORM archives REPLACE ".+" "${toolchain}/lib/lib\\0.a")
set(libdw "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtwinwarp_dw.so")
file(CONFIGURE OUTPUT libdw.map CONTENT "{ global: dwarf_*; dwfl_*; local: *; };\n")
add_custom_command(OUTPUT "${libdw}"
  COMMAND "${CMAKE_C_COMPILER}" -shared -s -o "${libdw}" -Wl,--version-script=libdw.map,--no-undefined,--gc-sections
          -Wl,--whole-archive "${toolchain}/lib/libdw.a" -Wl,--no-whole-archive ${archives} -ldl -lpthread
  DEPENDS "${toolchain}/lib/libdw.a" ${archives} "${PROJECT_BINARY_DIR}/libdw.map"
  VERBATIM)
add_custom_target(twinwarp_dw DEPENDS "${libdw}")
add_dependencies(twinwarp_cli twinwarp_dw)
install(FILES "${libdw}" DESTINATION lib)

set(licences share/doc/twinwarp/licenses)
foreach(name bzip2 cli11 eigen elfutils flatbuffers fmt gcc liblzma-static llvmdev lz4-c-static nlohmann_json xxhash zlib
             zstd-static)
  install(DIRECTORY "${toolchain}/share/licenses/${name}" DESTINATION ${licences})
endforeach()
install(DIRECTORY "${TWINWARP_PORTABLE}/boost/share/licenses/boost-cpp" DESTINATION ${licences})
# The LGPL and GCC's runtime exception are both additions to the GPL.
install(FILES "${toolchain}/share/licenses/binutils_impl_linux-64/COPYING3" DESTINATION ${licences} RENAME GPL-3)
if(SKBUILD)
  file(GLOB nanobind "${NB_DIR}-*.dist-info/licenses")
  install(DIRECTORY "${nanobind}/" DESTINATION ${licences}/nanobind)
endif()
