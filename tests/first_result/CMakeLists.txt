twinwarp_add_test(first_result_test SOURCES code_cache_test.cpp effort_test.cpp lazy_module_test.cpp
  LIBRARIES twinwarp twinwarp_ptx)
add_dependencies(first_result_test backend_sim)
