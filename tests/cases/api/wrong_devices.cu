// Wrong and unusual calls on devices and contexts, in both APIs.
// nvcc: -lcuda -Wno-deprecated-declarations
// check-finds: double-free out-of-bounds
#include <cudaProfiler.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "../common/show.h"

__global__ void store(int* to) { *to = 1; }

int number, other;
unsigned flags;
size_t size;
unsigned long long id;
char text[64];
const char* name;
CUdevice device;
CUcontext context, made, found;
CUdeviceptr memory;
CUuuid uuid;
CUfunc_cache cache;
CUsharedconfig banks;

void beforeInit() {
  SHOW(cuDriverGetVersion(&number));
  SHOW(cuDriverGetVersion(nullptr));
  SHOW(cuDeviceGetCount(&number));
  SHOW(cuDeviceGetName(text, 64, 0));
  SHOW(cuCtxGetCurrent(&found));
  SHOW(cuCtxSynchronize());
  SHOW(cuCtxDestroy(nullptr));
  SHOW(cuDevicePrimaryCtxRetain(&context, 0));
  SHOW(cuGetErrorName(CUresult(12345), &name));
  SHOW(cuGetErrorString(CUDA_ERROR_NOT_READY, &name));
  SHOW(cuInit(1));
  SHOW(cuInit(0));
}

void devices() {
  SHOW(cuDeviceGetCount(nullptr));
  SHOW(cuDeviceGet(nullptr, 0));
  SHOW(cuDeviceGet(&device, -1));
  SHOW(cuDeviceGet(&device, 99));
  SHOW(cuDeviceGetName(nullptr, 64, 0));
  SHOW(cuDeviceGetName(text, 64, 99));
  SHOW(cuDeviceTotalMem(nullptr, 0));
  SHOW(cuDeviceTotalMem(&size, 99));
  SHOW(cuDeviceGetAttribute(nullptr, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
  SHOW(cuDeviceGetAttribute(&number, CUdevice_attribute(0), 0));
  SHOW(cuDeviceGetAttribute(&number, CUdevice_attribute(9999), 0));
  SHOW(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99));
  SHOW(cuDeviceGetUuid(nullptr, 0));
  SHOW(cuDeviceGetUuid(&uuid, 99));
  SHOW(cuDeviceGetLuid(text, &flags, 0));
  SHOW(cuDeviceComputeCapability(nullptr, &other, 0));
  SHOW(cuDeviceComputeCapability(&number, &other, 99));
  SHOW(cuDeviceGetProperties(nullptr, 0));
  SHOW(cuDeviceGetPCIBusId(nullptr, 64, 0));
  SHOW(cuDeviceGetPCIBusId(text, 0, 0));
  SHOW(cuDeviceGetPCIBusId(text, 5, 0));
  SHOW(cuDeviceGetPCIBusId(text, 64, 99));
  SHOW(cuDeviceGetPCIBusId(text, 64, 0));
  SHOW(std::string(text).size());
  SHOW(cuDeviceGetByPCIBusId(&device, text));
  SHOW(cuDeviceGetByPCIBusId(&device, text + 5));
  SHOW(cuDeviceGetByPCIBusId(nullptr, text));
  SHOW(cuDeviceGetByPCIBusId(&device, nullptr));
  SHOW(cuDeviceGetByPCIBusId(&device, "nonsense"));
  SHOW(cuDeviceGetByPCIBusId(&device, "00fe:fe:1e.0"));
  SHOW(cuDeviceGetExecAffinitySupport(&number, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0));
  SHOW(number);
}

void withoutContext() {
  SHOW(cuCtxGetCurrent(nullptr));
  SHOW(cuCtxGetDevice(&device));
  SHOW(cuCtxGetFlags(&flags));
  SHOW(cuCtxGetId(nullptr, &id));
  SHOW(cuCtxGetApiVersion(nullptr, &flags));
  SHOW(cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE));
  SHOW(cuCtxGetCacheConfig(&cache));
  SHOW(cuCtxSynchronize());
  SHOW(cuCtxPopCurrent(&found));
  SHOW(cuCtxPushCurrent(nullptr));
  SHOW(cuCtxSetCurrent(nullptr));
  SHOW(cuCtxDestroy(nullptr));
  SHOW(cuProfilerStart());
  SHOW(cuCtxCreate(nullptr, nullptr, 0, 0));
  SHOW(cuCtxCreate(&made, nullptr, 0, 99));
  SHOW(cuCtxCreate(&made, nullptr, 1 << 20, 0));
  SHOW(cuCtxCreate(&made, nullptr, 3, 0));
  SHOW(cuDevicePrimaryCtxRetain(nullptr, 0));
  SHOW(cuDevicePrimaryCtxRetain(&context, 99));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(cuDevicePrimaryCtxRelease(99));
  SHOW(cuDevicePrimaryCtxReset(0));
  SHOW(cuDevicePrimaryCtxReset(99));
  SHOW(cuDevicePrimaryCtxSetFlags(0, 1 << 20));
  SHOW(cuDevicePrimaryCtxSetFlags(0, 3));
  SHOW(cuDevicePrimaryCtxSetFlags(0, CU_CTX_MAP_HOST));
  SHOW(cuDevicePrimaryCtxGetState(0, nullptr, &number));
  SHOW(cuDevicePrimaryCtxGetState(99, &flags, &number));
}

void showState() {
  CHECK(cuDevicePrimaryCtxGetState(0, &flags, &number));
  show("primary.flags", flags);
  show("primary.active", number);
}

void primaryContext() {
  SHOW(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
  showState();
  SHOW(cuDevicePrimaryCtxRetain(&context, 0));
  showState();
  SHOW(cuCtxSetCurrent(context));
  SHOW(cuCtxGetFlags(&flags));
  SHOW(flags);
  SHOW(cuCtxDestroy(context));
  SHOW(cuCtxSetCurrent(context));
  SHOW(cuDevicePrimaryCtxReset(0));
  showState();
  SHOW(cuMemAlloc(&memory, 16));
  SHOW(cuCtxGetDevice(&device));
  SHOW(cuCtxGetId(nullptr, &id));
  SHOW(cuDevicePrimaryCtxRetain(&found, 0));
  SHOW(found == context);
  SHOW(cuMemAlloc(&memory, 16));
  SHOW(cuDevicePrimaryCtxRelease(0));
  showState();
  SHOW(cuDevicePrimaryCtxRelease(0));
  showState();
  SHOW(cuMemAlloc(&memory, 16));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(cuCtxSetCurrent(nullptr));
}

void limits() {
  for (int limit = 0; limit < 10; ++limit) {
    size = 0;
    show("get_limit." + std::to_string(limit), cuCtxGetLimit(&size, CUlimit(limit)));
    if (limit != CU_LIMIT_PRINTF_FIFO_SIZE && limit != CU_LIMIT_PERSISTING_L2_CACHE_SIZE) SHOW(size);
  }
  SHOW(cuCtxGetLimit(nullptr, CU_LIMIT_STACK_SIZE));
  SHOW(cuCtxGetLimit(&size, CUlimit(99)));
  SHOW(cuCtxSetLimit(CUlimit(99), 1));
  SHOW(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1 << 20));
  SHOW(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1000));
  SHOW(cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE), size);
  SHOW(cuCtxSetLimit(CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH, 4));
  SHOW(cuCtxSetLimit(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, 4096));
  SHOW(cuCtxGetLimit(&size, CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT), size);
  SHOW(cuCtxSetLimit(CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 32));
  SHOW(cuCtxGetLimit(&size, CU_LIMIT_MAX_L2_FETCH_GRANULARITY), size);
  SHOW(cuCtxSetLimit(CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 256));
  SHOW(cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 1 << 20));
  SHOW(cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 1 << 30));
  SHOW(cuCtxSetLimit(CU_LIMIT_SHMEM_SIZE, 1));
}

void createdContext() {
  SHOW(cuCtxCreate(&made, nullptr, CU_CTX_SCHED_SPIN, 0));
  SHOW(cuCtxGetFlags(&flags), flags);
  SHOW(cuCtxSetFlags(CU_CTX_SCHED_YIELD));
  SHOW(cuCtxGetFlags(&flags), flags);
  SHOW(cuCtxSetFlags(1 << 20));
  SHOW(cuCtxGetApiVersion(made, &flags), flags);
  SHOW(cuCtxGetApiVersion(made, nullptr));
  SHOW(cuCtxGetDevice(nullptr));
  SHOW(cuCtxGetDevice_v2(&device, made));
  SHOW(cuCtxSynchronize_v2(made));
  SHOW(cuCtxGetFlags(nullptr));
  SHOW(cuCtxGetId(made, nullptr));
  SHOW(cuCtxGetCacheConfig(nullptr));
  SHOW(cuCtxSetCacheConfig(CUfunc_cache(9)));
  SHOW(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
  SHOW(cuCtxGetCacheConfig(&cache), cache);
  SHOW(cuCtxGetSharedMemConfig(&banks), banks);
  SHOW(cuCtxSetSharedMemConfig(CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));
  SHOW(cuCtxGetSharedMemConfig(&banks), banks);
  SHOW(cuCtxSetSharedMemConfig(CUsharedconfig(9)));
  SHOW(cuCtxResetPersistingL2Cache());
  SHOW(cuProfilerStart());
  SHOW(cuProfilerStop());
  SHOW(cuCtxAttach(&found, 1));
  SHOW(cuCtxAttach(&found, 0));
  SHOW(cuCtxDetach(found));
  limits();
  SHOW(cuCtxPushCurrent(made));
  SHOW(cuCtxPopCurrent(nullptr));
  std::thread([] { SHOW(cuCtxDestroy(made)); }).join();
  SHOW(cuCtxGetCurrent(&found), found == made);
  SHOW(cuMemAlloc(&memory, 16));
  SHOW(cuCtxSynchronize());
  SHOW(cuCtxGetDevice(&device));
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cuCtxPopCurrent(&found));
}

void runtime() {
  cudaDeviceProp properties{};
  cudaFuncCache preference;
  int valid[] = {0, 99};
  SHOW(cudaGetDevice(&number));
  showState();
  SHOW(cudaGetDeviceFlags(&flags), flags);
  SHOW(cudaGetDeviceCount(nullptr));
  SHOW(cudaGetDevice(nullptr));
  SHOW(cudaSetDevice(-1));
  SHOW(cudaSetDevice(99));
  SHOW(cudaInitDevice(99, 0, 0));
  SHOW(cudaInitDevice(0, 0, 7));
  SHOW(cudaInitDevice(0, cudaDeviceScheduleSpin, cudaInitDeviceFlagsAreValid));
  showState();
  SHOW(cudaSetValidDevices(valid, 1));
  SHOW(cudaSetValidDevices(valid + 1, 1));
  SHOW(cudaSetValidDevices(nullptr, 1));
  SHOW(cudaSetValidDevices(nullptr, 0));
  SHOW(cudaGetDeviceProperties(nullptr, 0));
  SHOW(cudaGetDeviceProperties(&properties, 99));
  SHOW(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  SHOW(cudaDeviceGetAttribute(&number, cudaDeviceAttr(9999), 0));
  SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 99));
  SHOW(cudaChooseDevice(nullptr, &properties));
  SHOW(cudaChooseDevice(&number, nullptr));
  SHOW(cudaChooseDevice(&number, &properties));
  SHOW(cudaDeviceGetPCIBusId(text, 64, 99));
  SHOW(cudaDeviceGetByPCIBusId(&number, "nonsense"));
  SHOW(cudaSetDeviceFlags(1 << 20));
  SHOW(cudaSetDeviceFlags(3));
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync | cudaDeviceMapHost));
  SHOW(cudaGetDeviceFlags(&flags), flags);
  SHOW(cudaGetDeviceFlags(nullptr));
  SHOW(cudaDeviceGetLimit(nullptr, cudaLimitStackSize));
  SHOW(cudaDeviceGetLimit(&size, cudaLimit(99)));
  SHOW(cudaDeviceSetLimit(cudaLimit(99), 1));
  SHOW(cudaDeviceSetCacheConfig(cudaFuncCache(9)));
  SHOW(cudaDeviceGetCacheConfig(&preference), preference);
  SHOW(cudaRuntimeGetVersion(nullptr));
  SHOW(cudaDriverGetVersion(nullptr));
  SHOW(cudaGetLastError());

  void* pointer;
  SHOW(cuDevicePrimaryCtxReset(0));
  SHOW(cudaMalloc(&pointer, 16));
  SHOW(cudaDeviceReset());
  showState();
  SHOW(cuMemAlloc(&memory, 16));
  SHOW(cudaFree(pointer));
  showState();
  SHOW(cudaGetLastError());
}

void afterFork() {
  if (fork() == 0) {
    labelPrefix = "child.";
    void* pointer;
    SHOW(cudaMalloc(&pointer, 16));
    SHOW(cuInit(0));
    SHOW(cuDeviceGetCount(&number));
    _exit(0);
  }
  wait(nullptr);
}

void afterFault() {
  void* pointer;
  store<<<1, 1>>>(nullptr);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaGetDevice(&number));
  SHOW(cudaGetDeviceCount(&number));
  SHOW(cudaSetDevice(0));
  SHOW(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  SHOW(cudaMemGetInfo(&size, &size));
  SHOW(cuCtxGetDevice(&device));
  SHOW(cuCtxGetFlags(&flags));
  SHOW(cuCtxGetCacheConfig(&cache));
  cudaFuncAttributes attributes;
  SHOW(cudaFuncGetAttributes(&attributes, store));
  SHOW(cudaFree(nullptr));
  SHOW(cudaDeviceReset());
  SHOW(cudaMalloc(&pointer, 16));
}

int main() {
  beforeInit();
  devices();
  withoutContext();
  primaryContext();
  createdContext();
  runtime();
  afterFork();
  afterFault();
}
