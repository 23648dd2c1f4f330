# To add a case, put NAME.cu and NAME.expected into a folder under cases/. A line `// nvcc: FLAGS` adds flags.

twinwarp_add_test(run_test
  SOURCES cases_test.cpp command_test.cpp process.cpp
  LIBRARIES twinwarp_internal nlohmann_json::nlohmann_json)
add_dependencies(run_test twinwarp_cli twinwarp_cudart backend_cuda backend_sim raytrace)
twinwarp_add_bundle(run_test raytrace.twb SOURCES ../../examples/raytrace/kernel.cu)

set(programs "${PROJECT_BINARY_DIR}/tests/programs")
file(MAKE_DIRECTORY "${programs}")

# The RPATH leads to NVIDIA's runtime, as in most programs that CMake builds.
function(twinwarp_add_cuda_program name source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(STRINGS "${source}" flags REGEX "^// nvcc:")
  string(REPLACE "// nvcc:" "" flags "${flags}")
  separate_arguments(flags UNIX_COMMAND "${flags}")
  if(NOT flags MATCHES "-gencode")
    list(APPEND flags -arch=sm_90)
  endif()
  if(NOT flags MATCHES "-cudart")
    list(APPEND flags -cudart shared)
  endif()
  cmake_path(GET source PARENT_PATH folder)
  file(GLOB headers "${folder}/*.h")
  add_custom_command(OUTPUT "${programs}/${name}"
    COMMAND "${TWINWARP_CUDA_ROOT}/bin/nvcc" -std=c++17 -O1 "${source}" ${flags} -o "${programs}/${name}"
            -L "$<TARGET_FILE_DIR:twinwarp_cuda>" -Xlinker "--disable-new-dtags,-rpath,${TWINWARP_CUDA_ROOT}/lib64"
    DEPENDS "${source}" ${headers}
    VERBATIM)
  target_sources(run_test PRIVATE "${programs}/${name}")
endfunction()

file(GLOB answers CONFIGURE_DEPENDS "cases/*/*.expected")
foreach(answer IN LISTS answers)
  cmake_path(GET answer STEM name)
  cmake_path(REPLACE_EXTENSION answer cu OUTPUT_VARIABLE source)
  twinwarp_add_cuda_program(${name} "${source}")
  configure_file("${answer}" "${programs}/${name}.expected" COPYONLY)
  list(APPEND names "\"${name}\"")
endforeach()
list(JOIN names "," names)
set_property(SOURCE cases_test.cpp PROPERTY COMPILE_DEFINITIONS "TWINWARP_CASES=${names}")

foreach(name everyday static_runtime)
  twinwarp_add_cuda_program(${name} "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu")
endforeach()
