twinwarp_add_test(capture_test
  SOURCES capture_file.cpp damage_test.cpp hardware_test.cpp order_test.cpp replay_test.cpp ../run/process.cpp
  LIBRARIES twinwarp twinwarp_schema nlohmann_json::nlohmann_json xxhash zstd)
twinwarp_add_bundle(capture_test capture.twb SOURCES kernels.cu)
twinwarp_add_bundle(capture_test orders.twb SOURCES orders.cu OPTIONS --lineinfo)
twinwarp_add_bundle(capture_test orders_debug.twb SOURCES orders.cu OPTIONS --debug)
add_dependencies(capture_test twinwarp_cli backend_cuda backend_sim)

file(GLOB captures CONFIGURE_DEPENDS h100/*.twc)
foreach(capture IN LISTS captures)
  cmake_path(GET capture FILENAME name)
  configure_file("${capture}" "${PROJECT_BINARY_DIR}/tests/h100/${name}" COPYONLY)
endforeach()
