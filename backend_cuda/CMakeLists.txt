twinwarp_add_backend(backend_cuda context.cpp driver.cpp module.cpp plugin.cpp stream.cpp)
target_link_libraries(backend_cuda PRIVATE twinwarp_cuda_headers fmt::fmt ${CMAKE_DL_LIBS})
