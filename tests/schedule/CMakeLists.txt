twinwarp_add_test(schedule_test
  SOURCES differential_test.cpp device_test.cpp division_test.cpp generator.cpp indexed_test.cpp
  LIBRARIES twinwarp)
add_dependencies(schedule_test backend_sim backend_cuda)
