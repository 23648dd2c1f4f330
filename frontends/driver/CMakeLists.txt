add_subdirectory(common)

twinwarp_add_cuda_library(cuda VERSION 1 PREFIX cu RESULTS "CUDA_SUCCESS|CUDA_ERROR_"
  HEADERS cuda.h cudaProfiler.h cudaGL.h cudaEGL.h cudaVDPAU.h
  UNDECLARED cuGraphInstantiateWithFlags
  SOURCES context.cpp copy.cpp device.cpp entry.cpp event.cpp function.cpp memory.cpp module.cpp stream.cpp
          tensor_map.cpp)
target_link_libraries(twinwarp_cuda PRIVATE twinwarp_internal)
set_source_files_properties(tensor_map.cpp PROPERTIES INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/core/interface")
