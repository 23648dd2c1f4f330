find_package(CLI11 REQUIRED)

# nlohmann/json is compiled only in formats/, and CLI11 only in main.cpp.
twinwarp_component(npy USES /core/system)
twinwarp_component(formats USES /core/system LIBRARIES nlohmann_json::nlohmann_json)
twinwarp_component(options USES /core/raw /core/report /core/system /core/tooling)
twinwarp_component(process USES options)
twinwarp_component(commands USES process formats npy)
twinwarp_component(. USES commands EXCLUDE main.cpp)

# These two are also libraries, so that tests can link them.
add_library(twinwarp_npy STATIC)
twinwarp_link_components(twinwarp_npy npy)
target_link_libraries(twinwarp_npy PUBLIC twinwarp)

add_library(twinwarp_outcome STATIC)
twinwarp_link_components(twinwarp_outcome formats)
target_link_libraries(twinwarp_outcome PUBLIC twinwarp)

add_executable(twinwarp_cli main.cpp)
twinwarp_link_components(twinwarp_cli .)
set_target_properties(twinwarp_cli PROPERTIES OUTPUT_NAME twinwarp)
target_compile_definitions(twinwarp_cli PRIVATE "TWINWARP_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(twinwarp_cli PRIVATE twinwarp CLI11::CLI11 twinwarp_fmt)
twinwarp_link_cxx_runtime(twinwarp_cli)
add_dependencies(twinwarp_cli backend_cuda backend_sim)
