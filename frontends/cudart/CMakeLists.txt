add_compile_options(${TWINWARP_C_API_OPTIONS})

twinwarp_find_functions(functions cuda
  cuda_runtime_api.h crt/device_functions.h cuda_gl_interop.h cuda_egl_interop.h cuda_vdpau_interop.h)
list(APPEND functions cudaProfilerStart cudaProfilerStop __cudaGetKernel __cudaGetProcAddress __cudaInitModule
  __cudaLaunchKernel __cudaLaunchKernel_ptsz __cudaPopCallConfiguration __cudaPushCallConfiguration
  __cudaRegisterFatBinary __cudaRegisterFatBinaryEnd __cudaRegisterFunction __cudaRegisterHostVar
  __cudaRegisterManagedVar __cudaRegisterUnifiedTable __cudaRegisterVar __cudaUnregisterFatBinary)

file(GLOB sources CONFIGURE_DEPENDS *.cpp graph/*.cpp memory/*.cpp texture/*.cpp)
twinwarp_add_cuda_library(cudart SONAME libcudart.so.13 SYMBOL_VERSION libcudart.so.13
  LINKS libcudart.so.13 libcudart.so FUNCTIONS ${functions} SOURCES ${sources})
target_link_libraries(twinwarp_cudart PRIVATE twinwarp_cuda)
target_compile_definitions(twinwarp_cudart PRIVATE CUDA_ENABLE_DEPRECATED)

# CUDA 12's runtime is CUDA 13's, but for the functions in version12/.
twinwarp_add_cuda_library(cudart12 FORWARDS SONAME libcudart.so.12 SYMBOL_VERSION libcudart.so.12
  LINKS libcudart.so.12
  FUNCTIONS ${functions} cudaLaunchCooperativeKernelMultiDevice cudaMemPrefetchAsync_v2_ptsz
            cudaSetDoubleForDevice cudaSetDoubleForHost cudaStreamGetCaptureInfo_v2_ptsz cudaStreamGetCaptureInfo_v3_ptsz
            cudaStreamUpdateCaptureDependencies_v2_ptsz cudaSignalExternalSemaphoresAsync_v2
            cudaSignalExternalSemaphoresAsync_v2_ptsz cudaWaitExternalSemaphoresAsync_v2
            cudaWaitExternalSemaphoresAsync_v2_ptsz cudaEventElapsedTime_v2 cudaGraphAddDependencies_v2
            cudaGraphAddNode_v2 cudaGraphGetEdges_v2 cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependentNodes_v2
            cudaGraphRemoveDependencies_v2 cudaMemAdvise_v2 cudaMemPrefetchAsync_v2 cudaStreamGetCaptureInfo_v3
            cudaStreamUpdateCaptureDependencies_v2
  SYNONYMS cudaThreadExit=cudaDeviceReset cudaThreadSynchronize=cudaDeviceSynchronize
           cudaThreadGetLimit=cudaDeviceGetLimit cudaThreadSetLimit=cudaDeviceSetLimit
           cudaThreadGetCacheConfig=cudaDeviceGetCacheConfig cudaThreadSetCacheConfig=cudaDeviceSetCacheConfig
           cudaGetDeviceProperties_v2=cudaGetDeviceProperties
  SOURCES version12/calls.cpp version12/structs.cpp)
target_link_libraries(twinwarp_cudart12 PRIVATE twinwarp_cudart twinwarp_cuda)
