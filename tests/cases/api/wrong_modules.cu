// Wrong and unusual calls on modules, libraries, the linker, kernels and launches, in both APIs.
// nvcc: -lcuda -Wno-deprecated-declarations
#include <cstring>

#include "../common/show.h"

const char kPtx[] = R"(.version 8.0
.target sm_80
.address_size 64
.visible .global .u32 counter = 7;
.visible .global .attribute(.managed) .u32 both = 9;
.visible .entry add(.param .u32 amount, .param .u64 unused) {
  .reg .u32 a;
  ld.param.u32 a, [amount];
  red.global.add.u32 [counter], a;
  ret;
}
.visible .entry idle() { ret; }
)";
const char kBroken[] = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; \n";
const char kUnresolved[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n.extern .func f();\n.visible .entry k() { call f; ret; }\n";
const char kTooNew[] = ".version 99.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n";
const char kLaterGpu[] = ".version 8.7\n.target sm_120\n.address_size 64\n.visible .entry k() { ret; }\n";

__global__ void plain(int* to) { if (to) *to = 1; }
__global__ void __cluster_dims__(2) paired() {}
__global__ void __launch_bounds__(128) bounded() {}
__device__ int variable;

// Its registers allow fewer than 1,024 threads.
__global__ void hungry(volatile float* data) {
  float kept[100];
#pragma unroll
  for (int i = 0; i < 100; ++i) kept[i] = data[i];
#pragma unroll
  for (int i = 0; i < 100; ++i) data[i] = kept[99 - i];
}

int number, other;
unsigned count, amount = 5;
size_t size, offset;
const char* name;
void* image;
CUdeviceptr address;
CUmodule module, spare;
CUfunction function, functions[4];
CUlibrary library, unused;
CUkernel kernel, kernels[4];
CUlinkState linker;
void* arguments[] = {&amount, &address};

CUresult launch(void* what, unsigned grid = 1, unsigned block = 1, unsigned shared = 0) {
  return cuLaunchKernel(CUfunction(what), grid, 1, 1, block, 1, 1, shared, nullptr, arguments, nullptr);
}

unsigned read(CUdeviceptr from) { return download(reinterpret_cast<unsigned*>(from), 1)[0]; }

void modules() {
  SHOW(cuModuleLoadData(nullptr, kPtx));
  SHOW(cuModuleLoadData(&spare, nullptr));
  SHOW(cuModuleLoadData(&spare, "this is no image at all"));
  SHOW(cuModuleLoadData(&spare, ""));
  SHOW(cuModuleLoadData(&spare, kBroken));
  SHOW(cuModuleLoadData(&spare, kUnresolved));
  SHOW(cuModuleLoadData(&spare, kTooNew));
  SHOW(cuModuleLoadData(&spare, kLaterGpu));
  SHOW(cuModuleLoad(&spare, nullptr));
  SHOW(cuModuleLoad(&spare, "/no/such/file"));
  char log[256] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CUjit_option(999)};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log), nullptr};
  SHOW(cuModuleLoadDataEx(&spare, kPtx, 1, nullptr, nullptr));
  SHOW(cuModuleLoadDataEx(&spare, kPtx, 3, options, values));
  values[1] = reinterpret_cast<void*>(sizeof log);
  SHOW(cuModuleLoadDataEx(&spare, kUnresolved, 2, options, values));
  SHOW(log[0] != 0);
  SHOW(cuModuleLoadData(&module, kPtx));
  CUmoduleLoadingMode mode;
  SHOW(cuModuleGetLoadingMode(&mode), mode);
  SHOW(cuModuleGetFunction(nullptr, module, "add"));
  SHOW(cuModuleGetFunction(&function, nullptr, "add"));
  SHOW(cuModuleGetFunction(&function, module, nullptr));
  SHOW(cuModuleGetFunction(&function, module, ""));
  SHOW(cuModuleGetFunction(&function, module, "counter"));
  SHOW(cuModuleGetGlobal(nullptr, nullptr, module, "counter"));
  SHOW(cuModuleGetGlobal(&address, &size, nullptr, "counter"));
  SHOW(cuModuleGetGlobal(&address, &size, module, nullptr));
  SHOW(cuModuleGetGlobal(&address, &size, module, "add"));
  SHOW(cuModuleGetFunctionCount(nullptr, module));
  SHOW(cuModuleGetFunctionCount(&count, nullptr));
  SHOW(cuModuleGetFunctionCount(&count, module), count);
  SHOW(cuModuleEnumerateFunctions(nullptr, 2, module));
  SHOW(cuModuleEnumerateFunctions(functions, 1, module));
  SHOW(cuModuleEnumerateFunctions(functions, 4, module));
  SHOW(cuModuleGetFunction(&function, module, "add"));
  SHOW(functions[0] == function || functions[1] == function);
  SHOW(cuModuleUnload(nullptr));
}

int get(CUfunction_attribute attribute) { return cuFuncGetAttribute(&number, attribute, function) ? -99 : number; }

void kernelsOfModules() {
  SHOW(cuFuncGetName(&name, function), std::strcmp(name, "add"));
  SHOW(cuFuncGetName(nullptr, function));
  SHOW(cuFuncGetName(&name, nullptr));
  SHOW(cuFuncGetModule(&spare, function), spare == module);
  SHOW(cuFuncGetModule(&spare, nullptr));
  SHOW(cuFuncGetParamInfo(function, 1, &offset, &size), offset * 100 + size);
  SHOW(cuFuncGetParamInfo(function, 2, &offset, &size));
  SHOW(cuFuncGetParamInfo(function, 0, nullptr, &size));
  SHOW(cuFuncGetParamInfo(function, 0, &offset, nullptr));
  SHOW(cuFuncGetParamInfo(nullptr, 0, &offset, &size));
  CUfunctionLoadingState state;
  SHOW(cuFuncLoad(function));
  SHOW(cuFuncIsLoaded(&state, function), state);
  SHOW(cuFuncGetAttribute(nullptr, CU_FUNC_ATTRIBUTE_NUM_REGS, function));
  SHOW(cuFuncGetAttribute(&number, CUfunction_attribute(99), function));
  SHOW(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_NUM_REGS, nullptr));
  for (int which = 0; which < 16; ++which) {
    const auto attribute = CUfunction_attribute(which);
    const std::string label = "attribute." + std::to_string(which);
    if (attribute != CU_FUNC_ATTRIBUTE_NUM_REGS) show(label, get(attribute));
    for (int value : {-2, 1 << 20, 1}) show(label + ".set", cuFuncSetAttribute(function, attribute, value));
    if (attribute != CU_FUNC_ATTRIBUTE_NUM_REGS) show(label, get(attribute));
    cuFuncSetAttribute(function, attribute, attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ? 49152 : 0);
  }
  SHOW(cuFuncSetCacheConfig(function, CUfunc_cache(9)));
  SHOW(cuFuncSetCacheConfig(nullptr, CU_FUNC_CACHE_PREFER_L1));
  SHOW(cuFuncSetSharedMemConfig(function, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE));

  SHOW(launch(nullptr));
  SHOW(launch(function, 0));
  SHOW(launch(function, 1, 0));
  SHOW(launch(function, 1, 1025));
  SHOW(launch(function, 1, 1, 1 << 20));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  struct { unsigned amount; unsigned long long unused, beyond; } packed = {3};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  for (size_t bytes : {0, 4, 16, 24}) {
    size = bytes;
    SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  }
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra));
  SHOW(cuLaunchKernelEx(nullptr, function, arguments, nullptr));
  CUlaunchAttribute attribute{CUlaunchAttributeID(999)};
  CUlaunchConfig config{16, 1, 1, 1, 1, 1, 0, nullptr, &attribute, 1};
  SHOW(cuLaunchKernelEx(&config, function, arguments, nullptr));
  attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  for (int allowed : {0, 1}) {
    CHECK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, allowed));
    for (unsigned blocks : {0, 3, 8, 16}) {
      attribute.value.clusterDim = {blocks, 1, 1};
      SHOW(cuLaunchKernelEx(&config, function, arguments, nullptr));
      show("clusters_fit", cuOccupancyMaxActiveClusters(&number, function, &config));
    }
    config.numAttrs = 0;
    SHOW(cuOccupancyMaxPotentialClusterSize(&number, function, &config), number);
    SHOW(cuOccupancyMaxActiveClusters(&number, function, &config));
    config.numAttrs = 1;
  }
  CUevent event;
  CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  attribute = {CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT};
  attribute.value.launchCompletionEvent.event = event;
  SHOW(cuLaunchKernelEx(&config, function, arguments, nullptr));
  attribute = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT};
  attribute.value.programmaticEvent.event = event;
  SHOW(cuLaunchKernelEx(&config, function, arguments, nullptr));
  SHOW(cuLaunchCooperativeKernel(function, 1 << 20, 1, 1, 1, 1, 1, 0, nullptr, arguments));

  SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(nullptr, function, 32, 0));
  SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, nullptr, 32, 0));
  SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, function, 0, 0));
  SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, function, 2000, 0));
  SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, function, 32, 0, 9));
  SHOW(cuOccupancyMaxPotentialBlockSize(&other, &number, function, nullptr, 0, 0), number);
  SHOW(cuOccupancyMaxPotentialBlockSize(&other, &number, function, nullptr, 0, 200), number);
  SHOW(cuOccupancyMaxPotentialBlockSize(&other, &number, function, [](int n) { return size_t(n) * 200; }, 0, 0), number);
  SHOW(cuOccupancyMaxPotentialBlockSize(&other, &number, function, nullptr, 0, -1));
  SHOW(cuOccupancyMaxPotentialBlockSize(nullptr, &number, function, nullptr, 0, 0));
  CHECK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, -1));
  for (int blocks : {0, 1, 8, 16, 64}) {
    size = 0;
    SHOW(cuOccupancyAvailableDynamicSMemPerBlock(&size, function, blocks, 64));
    SHOW(size);
  }

  CUcontext second;
  CHECK(cuCtxCreate(&second, nullptr, 0, 0));
  SHOW(launch(function));
  SHOW(cuModuleGetFunction(functions, module, "add"));
  SHOW(cuModuleGetGlobal(&address, &size, module, "counter"));
  CHECK(cuCtxDestroy(second));
  SHOW(cuModuleUnload(module));
}

void libraries() {
  const auto load = [](CUlibrary* to, const void* code) {
    return cuLibraryLoadData(to, code, nullptr, nullptr, 0, nullptr, nullptr, 0);
  };
  SHOW(load(nullptr, kPtx));
  SHOW(load(&unused, nullptr));
  SHOW(load(&unused, "this is no image at all"));
  SHOW(load(&unused, kUnresolved));
  SHOW(cuLibraryLoadFromFile(&unused, "/no/such/file", nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(load(&library, kPtx));
  SHOW(cuLibraryGetKernel(nullptr, library, "add"));
  SHOW(cuLibraryGetKernel(&kernel, nullptr, "add"));
  SHOW(cuLibraryGetKernel(&kernel, library, nullptr));
  SHOW(cuLibraryGetKernel(&kernel, library, "absent"));
  SHOW(cuLibraryGetKernel(&kernel, library, "add"));
  SHOW(cuLibraryGetKernelCount(&count, library), count);
  SHOW(cuLibraryGetKernelCount(&count, nullptr));
  SHOW(cuLibraryEnumerateKernels(kernels, 1, library));
  SHOW(cuLibraryEnumerateKernels(kernels, 4, library));
  SHOW(kernels[0] == kernel || kernels[1] == kernel);
  SHOW(cuKernelGetName(&name, kernel), std::strcmp(name, "add"));
  SHOW(cuKernelGetName(&name, nullptr));
  SHOW(cuKernelGetLibrary(&unused, kernel), unused == library);
  SHOW(cuKernelGetParamInfo(kernel, 1, &offset, &size), offset * 100 + size);
  SHOW(cuKernelGetFunction(nullptr, kernel));
  SHOW(cuKernelGetFunction(&function, nullptr));
  SHOW(cuKernelGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel, 99));
  SHOW(cuKernelGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, nullptr, 0));
  SHOW(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20, kernel, 0));
  SHOW(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100000, kernel, 0));
  SHOW(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 0));
  SHOW(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CUfunction(kernel)));
  SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessor(&number, CUfunction(kernel), 32, 0));
  SHOW(launch(kernel, 2, 3, 100000));
  SHOW(cudaLaunchKernel(static_cast<void*>(kernel), 1, 1, arguments, 0, nullptr));
  SHOW(cuKernelGetFunction(&function, kernel));
  SHOW(cudaLaunchKernel(static_cast<void*>(function), 1, 1, arguments, 0, nullptr));
  SHOW(cuLibraryGetGlobal(nullptr, nullptr, library, "counter"));
  SHOW(cuLibraryGetGlobal(&address, &size, library, "absent"));
  SHOW(cuLibraryGetGlobal(&address, &size, library, "counter"), read(address));
  SHOW(cuLibraryGetManaged(&address, &size, library, "counter"));
  SHOW(cuLibraryGetManaged(&address, &size, library, "both"), *reinterpret_cast<unsigned*>(address));
  SHOW(cuLibraryGetModule(&module, library));
  SHOW(cuModuleUnload(module));
  SHOW(cuLibraryUnload(library));
  SHOW(cuLibraryUnload(nullptr));
}

CUresult add(const char* ptx, CUjitInputType type = CU_JIT_INPUT_PTX) {
  return cuLinkAddData(linker, type, const_cast<char*>(ptx), std::strlen(ptx) + 1, nullptr, 0, nullptr, nullptr);
}

void restart() {
  CHECK(cuLinkDestroy(linker));
  CHECK(cuLinkCreate(0, nullptr, nullptr, &linker));
}

void linking() {
  SHOW(cuLinkCreate(0, nullptr, nullptr, nullptr));
  SHOW(cuLinkCreate(1, nullptr, nullptr, &linker));
  SHOW(cuLinkDestroy(nullptr));
  SHOW(cuLinkComplete(nullptr, &image, &size));
  SHOW(cuLinkCreate(0, nullptr, nullptr, &linker));
  SHOW(cuLinkAddData(linker, CU_JIT_INPUT_PTX, nullptr, 0, "", 0, nullptr, nullptr));
  SHOW(add(kPtx, CUjitInputType(99)));
  SHOW(cuLinkAddFile(linker, CU_JIT_INPUT_PTX, "/no/such/file", 0, nullptr, nullptr));
  restart();
  SHOW(add(kPtx, CU_JIT_INPUT_CUBIN));
  restart();
  SHOW(add(kBroken));
  restart();
  SHOW(add(kUnresolved));
  SHOW(cuLinkComplete(linker, &image, &size));
  restart();
  SHOW(add(kPtx));
  SHOW(add(kPtx) != 0 || cuLinkComplete(linker, &image, &size) != 0);
  restart();
  SHOW(add(kPtx));
  SHOW(cuLinkComplete(linker, &image, nullptr));
  SHOW(std::memcmp(image, "\177ELF", 4));
  SHOW(cuModuleLoadData(&module, image));
  SHOW(cuModuleGetFunction(&function, module, "add"));
  SHOW(launch(function, 4));
  SHOW(cuModuleGetGlobal(&address, &size, module, "counter"), read(address));
  CHECK(cuLinkDestroy(linker));
}

void runtime() {
  cudaFuncAttributes attributes;
  cudaKernel_t handle;
  void* null = nullptr;
  void* one[] = {&null};
  const void* stub = reinterpret_cast<void*>(plain);
  SHOW(cudaFuncGetAttributes(nullptr, plain));
  SHOW(cudaFuncGetAttributes(&attributes, null));
  SHOW(cudaFuncGetAttributes(&attributes, static_cast<void*>(kernels + 2)));
  SHOW(cudaFuncGetAttributes(&attributes, paired), attributes.requiredClusterWidth * 10 + attributes.clusterDimMustBeSet);
  SHOW(cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, 4));
  SHOW(cudaFuncSetAttribute(plain, cudaFuncAttribute(99), 1));
  SHOW(cudaFuncGetAttributes(&attributes, hungry), attributes.numRegs > 64);
  SHOW(attributes.maxThreadsPerBlock < 1024);
  SHOW(cudaLaunchKernel(hungry, 1, 1024, one));
  SHOW(cudaLaunchKernel(bounded, 1, 256, one));
  SHOW(cudaLaunchKernel(paired, 3, 1, one));
  SHOW(cudaLaunchKernel(null, 1, 1, one));
  SHOW(cudaLaunchKernel(static_cast<void*>(kernels + 2), 1, 1, one));
  SHOW(cudaLaunchKernel(plain, 1, 1, nullptr));
  SHOW(cudaLaunchKernel(plain, 0, 1, one));
  SHOW(cudaFuncSetAttribute(plain, cudaFuncAttributeRequiredClusterWidth, 2));
  SHOW(cudaFuncSetAttribute(plain, cudaFuncAttributeRequiredClusterHeight, 1));
  SHOW(cudaFuncSetAttribute(plain, cudaFuncAttributeRequiredClusterDepth, 1));
  SHOW(cudaLaunchKernel(plain, 3, 1, one));
  SHOW(cudaLaunchKernel(plain, 4, 1, one));
  SHOW(cudaFuncGetName(&name, stub), std::strcmp(name, "_Z5plainPi"));
  SHOW(cudaFuncGetName(&name, null));
  SHOW(cudaFuncGetParamInfo(stub, 0, &offset, &size), size);
  SHOW(cudaFuncGetParamInfo(stub, 1, &offset, &size));
  SHOW(cudaGetKernel(&handle, null));
  SHOW(cudaGetKernel(&handle, reinterpret_cast<void*>(bounded)));
  SHOW(launch(handle));
  SHOW(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(bounded)));
  SHOW(launch(function));
  SHOW(cudaGetFuncBySymbol(&function, null));
  SHOW(cudaGetSymbolAddress(&image, static_cast<const void*>(null)));
  SHOW(cudaGetSymbolAddress(&image, number));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, null, 32, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, bounded, 0, 0));
  SHOW(cudaDeviceSynchronize());
}

int main() {
  CHECK(cudaSetDevice(0));
  modules();
  kernelsOfModules();
  libraries();
  linking();
  runtime();
}
