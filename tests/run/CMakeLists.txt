# To add a case, put NAME.cu and NAME.expected into a folder under cases/. A line `// nvcc: FLAGS` adds flags.

twinwarp_add_test(run_test
  SOURCES cases_test.cpp command_test.cpp process.cpp
  LIBRARIES twinwarp nlohmann_json::nlohmann_json)
add_dependencies(run_test twinwarp_cli twinwarp_cudart backend_cuda backend_sim raytrace)
twinwarp_add_bundle(run_test raytrace.twb SOURCES ../../examples/raytrace/kernel.cu)

file(GLOB answers CONFIGURE_DEPENDS "cases/*/*.expected")
foreach(answer IN LISTS answers)
  cmake_path(GET answer STEM name)
  cmake_path(REPLACE_EXTENSION answer cu OUTPUT_VARIABLE source)
  twinwarp_add_cuda_program(run_test ${name} "${source}")
  configure_file("${answer}" "${programs}/${name}.expected" COPYONLY)
  list(APPEND names "\"${name}\"")
endforeach()
list(JOIN names "," names)
set_property(SOURCE cases_test.cpp PROPERTY COMPILE_DEFINITIONS "TWINWARP_CASES=${names}")

foreach(name everyday static_runtime)
  twinwarp_add_cuda_program(run_test ${name} "${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu")
endforeach()
