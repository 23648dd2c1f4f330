twinwarp_add_test(workers_test SOURCES cores_test.cpp "${PROJECT_SOURCE_DIR}/backend_sim/device/cores.cpp")
