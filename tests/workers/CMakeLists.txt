twinwarp_add_test(workers_test SOURCES cores_test.cpp "${PROJECT_SOURCE_DIR}/backend_sim/device/cores.cpp")
target_include_directories(workers_test PRIVATE "${PROJECT_SOURCE_DIR}/backend_sim" "${PROJECT_SOURCE_DIR}/core/interface")
