// linked_kernel jitlink OBJECT | level N: prints what a kernel writes that is linked or loaded at run time.
#include <cuda.h>
#include <nvJitLink.h>

#include <cstdio>
#include <cstdlib>
#include <string>

constexpr const char* kFusesIfOptimized = R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry which(.param .u64 out, .param .f32 factor) {
  .reg .b64 %out; .reg .f32 %x; .reg .b32 %is_fused;
  ld.param.u64 %out, [out]; ld.param.f32 %x, [factor];
  mul.f32 %x, %x, %x; sub.f32 %x, %x, 0f3F800002;
  set.ne.u32.f32 %is_fused, %x, 0f00000000; st.u32 [%out], %is_fused;
})";

std::string link(const char* object) {
  nvJitLinkHandle linker;
  const char* options[] = {"-arch=sm_90a"};
  nvJitLinkCreate(&linker, 1, options);
  nvJitLinkAddFile(linker, NVJITLINK_INPUT_OBJECT, object);
  nvJitLinkComplete(linker);
  std::size_t bytes = 0;
  nvJitLinkGetLinkedCubinSize(linker, &bytes);
  std::string cubin(bytes, '\0');
  nvJitLinkGetLinkedCubin(linker, cubin.data());
  return cubin;
}

int main(int /*argc*/, char** argv) {
  CUcontext context;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  CUmodule module;
  if (argv[1] == std::string("jitlink")) {
    cuModuleLoadData(&module, link(argv[2]).data());
  } else {
    CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
    void* level = reinterpret_cast<void*>(std::atol(argv[2]));
    cuModuleLoadDataEx(&module, kFusesIfOptimized, 1, &option, &level);
  }
  CUfunction kernel;
  CUdeviceptr out;
  float factor = 1 + 0x1p-23f;
  void* arguments[] = {&out, &factor};
  int written = 7;
  cuModuleGetFunction(&kernel, module, "which");
  cuMemAlloc(&out, sizeof written);
  cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  cuMemcpyDtoH(&written, out, sizeof written);
  std::printf("%d", written);
}
