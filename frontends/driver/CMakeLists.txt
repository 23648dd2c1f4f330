add_compile_options(${TWINWARP_C_API_OPTIONS})

add_subdirectory(common)

twinwarp_find_functions(functions cu cuda.h cudaProfiler.h cudaGL.h cudaEGL.h cudaVDPAU.h)
twinwarp_read_headers(text cuda.h)
twinwarp_find_names(results "${text}" " ((CUDA_SUCCESS|CUDA_ERROR_)[A-Z0-9_]*) += " "TWINWARP_RESULT(\\1)")
twinwarp_write_lines("${CMAKE_CURRENT_BINARY_DIR}/cuda/results.inc" ${results})

twinwarp_read_headers(text
  cudaTypedefs.h cudaProfilerTypedefs.h cudaGLTypedefs.h cudaEGLTypedefs.h cudaVDPAUTypedefs.h)
twinwarp_find_names(versions "${text}" "\\*PFN_(cu[A-Za-z0-9]+)_v([0-9]+)(_pt..|)\\)" "{\"\\1\", \\2, \"\\3\"},")
twinwarp_write_lines("${CMAKE_CURRENT_BINARY_DIR}/cuda/versions.inc" ${versions})

# First versions whose signature is still the same. Those with another are in older_forms.cpp.
set(synonyms
  cuCtxDestroy cuCtxPopCurrent cuCtxPushCurrent cuDeviceGetUuid cuDevicePrimaryCtxRelease cuDevicePrimaryCtxReset
  cuDevicePrimaryCtxSetFlags cuEventDestroy cuEventElapsedTime cuIpcOpenMemHandle cuLinkAddData cuLinkAddFile
  cuLinkCreate cuMemHostRegister cuStreamBatchMemOp cuStreamDestroy cuStreamWaitValue32 cuStreamWaitValue64
  cuStreamWriteValue32 cuStreamWriteValue64)
list(TRANSFORM synonyms REPLACE ".+" "\\0=\\0_v2")

file(GLOB sources CONFIGURE_DEPENDS *.cpp graph/*.cpp memory/*.cpp module/*.cpp texture/*.cpp)
twinwarp_add_cuda_library(cuda SONAME libcuda.so.1 LINKS libcuda.so.1 libcuda.so
  FUNCTIONS ${functions} cuGraphInstantiateWithFlags cuStreamGetCaptureInfo_ptsz cuStreamBeginCapture_ptsz
  SYNONYMS ${synonyms}
  SOURCES ${sources})
target_link_libraries(twinwarp_cuda PRIVATE twinwarp fmt::fmt)
target_compile_definitions(twinwarp_cuda PRIVATE CUDA_ENABLE_DEPRECATED)
