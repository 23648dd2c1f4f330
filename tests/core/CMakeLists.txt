twinwarp_add_test(core_test FOLDERS . capture findings
  SOURCES capture/capture_file.cpp LIBRARIES twinwarp_schema rapidcheck xxhash zstd)

# The library does not export the log.
twinwarp_add_test(finding_log_test FOLDERS findings/log LIBRARIES ${CMAKE_DL_LIBS})
twinwarp_link_components(finding_log_test /core/findings /core/symbols /core/system)

twinwarp_add_bundle(core_test capture.twb SOURCES capture/kernels.cu)
twinwarp_add_bundle(core_test orders.twb SOURCES capture/orders.cu OPTIONS --lineinfo)
twinwarp_add_bundle(core_test orders_debug.twb SOURCES capture/orders.cu OPTIONS --debug)
file(GLOB captures CONFIGURE_DEPENDS capture/h100/*.twc)
foreach(capture IN LISTS captures)
  cmake_path(GET capture FILENAME name)
  configure_file("${capture}" "${PROJECT_BINARY_DIR}/tests/h100/${name}" COPYONLY)
endforeach()

twinwarp_add_cuda_program(core_test faulty findings/faulty.cu -g -lineinfo -O0)
twinwarp_add_cuda_program(core_test two_architectures capture/two_architectures.cu)
