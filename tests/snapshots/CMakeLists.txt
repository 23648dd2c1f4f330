twinwarp_add_test(snapshots_test SOURCES snapshots_test.cpp LIBRARIES twinwarp ${CMAKE_DL_LIBS})
add_dependencies(snapshots_test backend_cuda backend_sim)
