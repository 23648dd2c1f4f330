# Apart from the backend, so that tests and benchmarks can call the driver as another program would.
add_library(twinwarp_nvidia_driver STATIC driver.cpp)
target_link_libraries(twinwarp_nvidia_driver
  PUBLIC twinwarp_cuda_headers ${CMAKE_DL_LIBS} PRIVATE fmt::fmt)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/driver.cpp$")
twinwarp_add_backend(backend_cuda ${sources})
target_link_libraries(backend_cuda PRIVATE twinwarp_nvidia_driver fmt::fmt)
