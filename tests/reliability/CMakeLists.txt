twinwarp_add_test(reliability_test
  SOURCES hard_times_test.cpp limits_test.cpp long_run_test.cpp
  LIBRARIES twinwarp twinwarp_npy zstd)
twinwarp_add_bundle(reliability_test reliability.twb SOURCES kernels.cu OPTIONS --lineinfo)
add_dependencies(reliability_test twinwarp_cli backend_cuda backend_sim)
