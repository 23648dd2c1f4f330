find_package(CLI11 REQUIRED)

# Apart from the command, so that tests can link it.
add_library(twinwarp_npy STATIC npy.cpp)
target_include_directories(twinwarp_npy PUBLIC .)
target_link_libraries(twinwarp_npy PUBLIC twinwarp_internal PRIVATE fmt::fmt)

add_executable(twinwarp_cli
  build.cpp
  command.cpp
  devices.cpp
  doctor.cpp
  inspect.cpp
  launch.cpp
  launch_argument.cpp
  main.cpp
  run.cpp
  run_process.cpp
  run_program.cpp)
set_target_properties(twinwarp_cli PROPERTIES OUTPUT_NAME twinwarp)
target_compile_definitions(twinwarp_cli PRIVATE "TWINWARP_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(twinwarp_cli PRIVATE twinwarp_npy twinwarp_internal CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
add_dependencies(twinwarp_cli backend_cuda backend_sim)
