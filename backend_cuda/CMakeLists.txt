twinwarp_component(driver USES /core/backend_api PUBLIC_LIBRARIES ${CMAKE_DL_LIBS})
twinwarp_component(execution USES driver)
twinwarp_component(memory USES execution)
twinwarp_component(snapshots USES driver)
twinwarp_component(plugin USES memory snapshots)

twinwarp_add_backend(backend_cuda)
twinwarp_link_components(backend_cuda .)

# For tests and benchmarks that call the driver as another program would.
add_library(twinwarp_nvidia_driver STATIC)
twinwarp_link_components(twinwarp_nvidia_driver driver)
target_link_libraries(twinwarp_nvidia_driver PUBLIC twinwarp_cuda_headers)
