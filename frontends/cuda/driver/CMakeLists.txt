# For the generated results.inc and versions.inc.
include_directories("${CMAKE_CURRENT_BINARY_DIR}/cuda")

twinwarp_component(state USES /frontends/cuda/shim /core/raw /core/tooling)
twinwarp_component(texture USES state)
twinwarp_component(memory USES texture)
twinwarp_component(module USES memory /core/system)
twinwarp_component(graph USES module)
twinwarp_component(clients USES module)
twinwarp_component(legacy USES module)
twinwarp_component(loader USES state /core/system)

twinwarp_find_functions(functions cu cuda.h cudaProfiler.h cudaGL.h cudaEGL.h cudaVDPAU.h)
twinwarp_read_headers(text cuda.h)
twinwarp_find_names(results "${text}" " ((CUDA_SUCCESS|CUDA_ERROR_)[A-Z0-9_]*) += " "TWINWARP_RESULT(\\1)")
twinwarp_write_lines("${CMAKE_CURRENT_BINARY_DIR}/cuda/results.inc" ${results})

twinwarp_read_headers(text
  cudaTypedefs.h cudaProfilerTypedefs.h cudaGLTypedefs.h cudaEGLTypedefs.h cudaVDPAUTypedefs.h)
twinwarp_find_names(versions "${text}" "\\*PFN_(cu[A-Za-z0-9]+)_v([0-9]+)(_pt..|)\\)" "{\"\\1\", \\2, \"\\3\"},")
include(NewerFunctions.cmake)
twinwarp_add_newer_functions(functions versions)
twinwarp_write_lines("${CMAKE_CURRENT_BINARY_DIR}/cuda/versions.inc" ${versions})

# First versions whose signature is still the same. Those with another are in legacy/api_versions.cpp.
set(synonyms
  cuCtxDestroy cuCtxPopCurrent cuCtxPushCurrent cuDeviceGetUuid cuDevicePrimaryCtxRelease cuDevicePrimaryCtxReset
  cuDevicePrimaryCtxSetFlags cuEventDestroy cuEventElapsedTime cuIpcOpenMemHandle cuLinkAddData cuLinkAddFile
  cuLinkCreate cuMemHostRegister cuStreamBatchMemOp cuStreamDestroy cuStreamWaitValue32 cuStreamWaitValue64
  cuStreamWriteValue32 cuStreamWriteValue64)
list(TRANSFORM synonyms REPLACE ".+" "\\0=\\0_v2")

twinwarp_add_cuda_library(cuda SONAME libcuda.so.1 LINKS libcuda.so.1 libcuda.so
  FUNCTIONS ${functions} cuGraphInstantiateWithFlags cuStreamGetCaptureInfo_ptsz cuStreamBeginCapture_ptsz
  SYNONYMS ${synonyms}
  COMPONENTS .)
