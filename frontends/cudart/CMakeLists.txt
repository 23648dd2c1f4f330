twinwarp_add_cuda_library(cudart VERSION 13 PREFIX cuda RESULTS "cudaSuccess|cudaError[A-Z]"
  HEADERS cuda_runtime_api.h driver_types.h crt/device_functions.h
          cuda_gl_interop.h cuda_egl_interop.h cuda_vdpau_interop.h
  UNDECLARED __cudaGetProcAddress __cudaRegisterHostVar __cudaRegisterUnifiedTable
  SOURCES copy.cpp device.cpp entry.cpp launch.cpp memory.cpp properties.cpp registry.cpp stream.cpp)
target_link_libraries(twinwarp_cudart PRIVATE twinwarp_cuda)
