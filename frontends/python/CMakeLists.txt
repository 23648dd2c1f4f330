# The sources need nanobind's flags, so the module below compiles them. The component declares their layer, also in a
# build with no Python.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
twinwarp_component(. USES /core/raw /core/report /core/tooling EXCLUDE ${sources})
if(NOT EXISTS "${TWINWARP_PYTHON}")
  return()
endif()

set(Python_EXECUTABLE "${TWINWARP_PYTHON}")
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The interpreter supplies its own symbols.
get_directory_property(link_options LINK_OPTIONS)
list(REMOVE_ITEM link_options LINKER:--no-undefined)
set_directory_properties(PROPERTIES LINK_OPTIONS "${link_options}")

# The package can be imported from BUILD/python.
set(package "${PROJECT_BINARY_DIR}/python/twinwarp")
nanobind_add_module(twinwarp_python STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(twinwarp_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/lib"
  UNITY_BUILD ${TWINWARP_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(twinwarp_python PRIVATE "TWINWARP_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(twinwarp_python PRIVATE twinwarp)
twinwarp_hide_other_symbols(twinwarp_python)
twinwarp_link_cxx_runtime(twinwarp_python)
add_dependencies(twinwarp_python twinwarp_layers backend_cuda backend_sim)

file(GLOB files CONFIGURE_DEPENDS twinwarp/*.py twinwarp/*.pyi twinwarp/py.typed)
file(MAKE_DIRECTORY "${package}")
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK "${file}" "${package}/${name}" SYMBOLIC)
endforeach()
file(CREATE_LINK ../../bin "${package}/bin" SYMBOLIC)
