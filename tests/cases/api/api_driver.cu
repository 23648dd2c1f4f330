// The driver API with code made at run time: NVRTC, modules, the linker, libraries, and a context shared with the runtime.
// nvcc: -lcuda -lnvrtc
#include <cuda.h>
#include <nvrtc.h>

#include "../common/case.h"

constexpr int kCount = 1000;

const char* kScaleSource = R"(
__device__ int bias = 3;
template <int Factor>
__global__ void scale(int* data, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) data[i] = data[i] * Factor + bias + EXTRA;
})";

const char* kCallerSource = R"(
extern "C" __device__ int shape(int value);
extern "C" __global__ void apply(int* data, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) data[i] = shape(data[i]);
})";

const char* kCalleePtx = R"(
.version 7.8
.target sm_75
.address_size 64
.visible .func (.param .b32 result) shape(.param .b32 value) {
  .reg .s32 v;
  ld.param.b32 v, [value];
  abs.s32 v, v;
  rem.s32 v, v, 1009;
  st.param.b32 [result], v;
  ret;
})";

// Replaces a name expression, if there is one, by its mangled name.
std::string compile(const char* source, const char* option, std::string* name = nullptr) {
  nvrtcProgram program;
  const char* options[] = {"--gpu-architecture=compute_90", option};
  CHECK(nvrtcCreateProgram(&program, source, "kernel.cu", 0, nullptr, nullptr));
  if (name) CHECK(nvrtcAddNameExpression(program, name->c_str()));
  CHECK(nvrtcCompileProgram(program, 2, options));
  size_t size;
  CHECK(nvrtcGetPTXSize(program, &size));
  std::string ptx(size, '\0');
  CHECK(nvrtcGetPTX(program, ptx.data()));
  if (const char* lowered; name) CHECK(nvrtcGetLoweredName(program, name->c_str(), &lowered)), *name = lowered;
  CHECK(nvrtcDestroyProgram(&program));
  return ptx;
}

__global__ void negate(int* data) { data[threadIdx.x] = -data[threadIdx.x]; }

int main() {
  CUdevice device;
  CUcontext context, current;
  CUdeviceptr data, bias;
  printExact("before_init", cuDeviceGet(&device, 0));
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, 0));
  printExact("without_context", cuMemAlloc(&data, 16));
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));

  auto want = Random(26).integers<int>(kCount, -9999, 9999);
  int count = kCount;
  void* arguments[] = {&data, &count};
  CHECK(cuMemAlloc(&data, kCount * sizeof(int)));
  CHECK(cuMemcpyHtoD(data, want.data(), kCount * sizeof(int)));
  const auto launch = [&](const char* label, CUfunction function, auto reference) {
    CHECK(cuLaunchKernel(function, ceilDiv(kCount, 96), 1, 1, 96, 1, 1, 0, nullptr, arguments, nullptr));
    CHECK(cuCtxSynchronize());
    std::vector<int> got(kCount);
    CHECK(cuMemcpyDtoH(got.data(), data, kCount * sizeof(int)));
    for (int& value : want) value = reference(value);
    reportEqual(label, got, want);
  };

  std::string name = "scale<5>";
  const std::string scalePtx = compile(kScaleSource, "-DEXTRA=40", &name);
  CUmodule module, linked;
  CUfunction function;
  size_t size;
  CHECK(cuModuleLoadData(&module, scalePtx.c_str()));
  printExact("unknown_function", cuModuleGetFunction(&function, module, "scale"));
  CHECK(cuModuleGetFunction(&function, module, name.c_str()));
  CHECK(cuModuleGetGlobal(&bias, &size, module, "bias"));
  CHECK(cuMemsetD32(bias, 60, 1));
  launch("module", function, [](int value) { return value * 5 + 100; });

  CUlibrary library;  // a second load of the same code has its own variables
  CUkernel kernel;
  CHECK(cuLibraryLoadData(&library, scalePtx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  CHECK(cuLibraryGetKernel(&kernel, library, name.c_str()));
  CHECK(cuKernelGetFunction(&function, kernel));
  launch("library", function, [](int value) { return value * 5 + 43; });

  std::string caller = compile(kCallerSource, "--relocatable-device-code=true"), callee = kCalleePtx;
  printExact("unresolved_call", cuModuleLoadData(&linked, caller.c_str()));
  printExact("broken_ptx", cuModuleLoadData(&linked, callee.substr(0, callee.size() - 20).c_str()));
  CUlinkState linker;
  void* image;
  CHECK(cuLinkCreate(0, nullptr, nullptr, &linker));
  for (std::string* ptx : {&caller, &callee})
    CHECK(cuLinkAddData(linker, CU_JIT_INPUT_PTX, ptx->data(), ptx->size() + 1, "part", 0, nullptr, nullptr));
  CHECK(cuLinkComplete(linker, &image, &size));
  const std::vector<char> kept(static_cast<char*>(image), static_cast<char*>(image) + size);
  CHECK(cuLinkDestroy(linker));
  CHECK(cuModuleLoadData(&linked, kept.data()));
  CHECK(cuModuleGetFunction(&function, linked, "apply"));
  launch("linked", function, [](int value) { return std::abs(value) % 1009; });

  negate<<<1, kCount>>>(reinterpret_cast<int*>(data));
  for (int& value : want) value = -value;
  reportEqual("runtime_on_driver_memory", download(reinterpret_cast<int*>(data), kCount), want);
  CHECK(cuCtxGetCurrent(&current));
  verify("one_context", current == context);

  for (CUmodule loaded : {module, linked}) CHECK(cuModuleUnload(loaded));
  CHECK(cuLibraryUnload(library));
  CHECK(cuMemFree(data));
  CHECK(cuDevicePrimaryCtxRelease(device));
  return exitStatus();
}
