// IPC handles for memory and events.
#include <bit>

#include "frontends/cuda/runtime/state/driver_types.h"

using namespace twinwarp::cudart;

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* pointer) {
  return forward_to(cuIpcGetMemHandle, as_driver<CUipcMemHandle>(handle), address_of(pointer));
}

cudaError_t cudaIpcOpenMemHandle(void** pointer, cudaIpcMemHandle_t handle, unsigned flags) {
  return forward_to(cuIpcOpenMemHandle, as_driver<CUdeviceptr>(pointer), std::bit_cast<CUipcMemHandle>(handle), flags);
}

cudaError_t cudaIpcCloseMemHandle(void* pointer) { return forward_to(cuIpcCloseMemHandle, address_of(pointer)); }

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t* handle, cudaEvent_t event) {
  return forward_to(cuIpcGetEventHandle, as_driver<CUipcEventHandle>(handle), event);
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t* event, cudaIpcEventHandle_t handle) {
  return forward_to(cuIpcOpenEventHandle, event, std::bit_cast<CUipcEventHandle>(handle));
}
