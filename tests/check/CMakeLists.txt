# To add a case, put NAME.cu into cases/. cases_test.cpp describes its format.

twinwarp_add_test(check_cases_test
  SOURCES cases_test.cpp ../run/process.cpp
  LIBRARIES twinwarp nlohmann_json::nlohmann_json)
add_dependencies(check_cases_test twinwarp_cli twinwarp_cudart backend_sim)

file(GLOB cases CONFIGURE_DEPENDS "cases/*.cu")
foreach(source IN LISTS cases)
  cmake_path(GET source STEM name)
  twinwarp_add_cuda_program(check_cases_test ${name} "${source}" -lineinfo)
  list(APPEND names "\"${name}\"")
endforeach()
list(JOIN names "," names)
set_property(SOURCE cases_test.cpp PROPERTY COMPILE_DEFINITIONS
  "TWINWARP_CASES=${names}" "TWINWARP_CASE_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/cases\"")

twinwarp_add_test(clock_test SOURCES clock_test.cpp "${PROJECT_SOURCE_DIR}/backend_sim/check/clock.cpp"
  LIBRARIES twinwarp_sim_base)
