find_package(CLI11 REQUIRED)

# These two are apart from the command, so that tests can link them.
add_library(twinwarp_npy STATIC npy.cpp)
target_link_libraries(twinwarp_npy PUBLIC twinwarp PRIVATE fmt::fmt)

add_library(twinwarp_outcome STATIC format_html.cpp format_json.cpp format_junit.cpp outcome.cpp)
target_link_libraries(twinwarp_outcome PUBLIC twinwarp PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

add_executable(twinwarp_cli
  build.cpp
  command.cpp
  device_flags.cpp
  devices.cpp
  doctor.cpp
  inspect.cpp
  launch.cpp
  launch_argument.cpp
  main.cpp
  parity.cpp
  record_flags.cpp
  replay.cpp
  replayer.cpp
  run.cpp
  run_process.cpp
  run_program.cpp
  run_witness.cpp
  verdict.cpp)
set_target_properties(twinwarp_cli PROPERTIES OUTPUT_NAME twinwarp)
target_compile_definitions(twinwarp_cli PRIVATE "TWINWARP_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(twinwarp_cli PRIVATE
  twinwarp_npy twinwarp_outcome twinwarp CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
add_dependencies(twinwarp_cli backend_cuda backend_sim)
