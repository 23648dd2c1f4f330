twinwarp_add_test(devices_test
  SOURCES devices_test.cpp families_test.cpp ../run/process.cpp
  LIBRARIES twinwarp_cuda twinwarp_cuda_headers twinwarp nlohmann_json::nlohmann_json)
add_dependencies(devices_test run_test)
