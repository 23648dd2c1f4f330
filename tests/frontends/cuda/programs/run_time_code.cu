// Makes a cubin as it runs, by the way that the scene names, and saves it. The scene `load` runs a saved one.
#include <cuda.h>
#include <dlfcn.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <fstream>
#include <vector>

#include "scenes.h"

const std::string kCaller = R"(
  __device__ int triple(int);
  extern "C" __global__ void answer(int* out) { *out = triple(*out); })";
const std::string kCallee = "__device__ int triple(int x) { return 3 * x; }";
const std::string kSynchronising = R"(
  #include <cooperative_groups.h>
  __device__ int triple(int x) {
    cooperative_groups::this_grid().sync();
    return 3 * x;
  })";
const std::string kDeviceRuntime = TOOLKIT "/lib64/libcudadevrt.a";

template <typename Handle, typename Size, typename Get>
std::string fetch(Handle handle, Size size_of, Get get) {
  size_t size;
  CHECK(size_of(handle, &size));
  std::string bytes(size, '\0');
  CHECK(get(handle, bytes.data()));
  return bytes;
}

nvrtcProgram compile(const std::string& source, std::vector<const char*> options) {
  options.insert(options.end(), {"-arch=sm_90", "-I" TOOLKIT "/include", "-I" TOOLKIT "/include/cccl"});
  nvrtcProgram program;
  CHECK(nvrtcCreateProgram(&program, source.c_str(), "source.cu", 0, nullptr, nullptr));
  CHECK(nvrtcCompileProgram(program, options.size(), options.data()));
  return program;
}

std::string ptx(const std::string& source) {
  return fetch(compile(source, {"-rdc=true"}), nvrtcGetPTXSize, nvrtcGetPTX);
}
std::string lto(const std::string& source) {
  return fetch(compile(source, {"-rdc=true", "-dlto"}), nvrtcGetLTOIRSize, nvrtcGetLTOIR);
}
std::string object(const std::string& source) {
  return fetch(compile(source, {"-rdc=true"}), nvrtcGetCUBINSize, nvrtcGetCUBIN);
}

void save(const std::string& cubin) {
  EXPECT(cubin.rfind("\177ELF", 0) == 0);
  std::ofstream(arguments[2], std::ios::binary) << cubin;
}

void start() {
  CUcontext context;
  CHECK(cuInit(0));
  CHECK(cuCtxCreate(&context, nullptr, 0, 0));
}

void jit_link(const std::vector<std::string>& inputs, std::vector<const char*> options = {}) {
  options.push_back("-arch=sm_90");
  nvJitLinkHandle link;
  CHECK(nvJitLinkCreate(&link, options.size(), options.data()));
  for (const std::string& input : inputs) {
    CHECK(input == kDeviceRuntime ? nvJitLinkAddFile(link, NVJITLINK_INPUT_LIBRARY, input.c_str())
                                  : nvJitLinkAddData(link, NVJITLINK_INPUT_ANY, input.data(), input.size(), "part"));
  }
  CHECK(nvJitLinkComplete(link));
  save(fetch(link, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin));
  CHECK(nvJitLinkDestroy(&link));
}

void driver_link() {
  start();
  std::string caller = object(kCaller), callee = ptx(kSynchronising);
  CUlinkState link;
  CHECK(cuLinkCreate(0, nullptr, nullptr, &link));
  CHECK(cuLinkAddData(link, CU_JIT_INPUT_CUBIN, caller.data(), caller.size(), "caller", 0, nullptr, nullptr));
  CHECK(cuLinkAddData(link, CU_JIT_INPUT_PTX, callee.data(), callee.size(), "callee", 0, nullptr, nullptr));
  CHECK(cuLinkAddFile(link, CU_JIT_INPUT_LIBRARY, kDeviceRuntime.c_str(), 0, nullptr, nullptr));
  void* cubin;
  size_t size;
  CHECK(cuLinkComplete(link, &cubin, &size));
  save({static_cast<char*>(cubin), size});
  CHECK(cuLinkDestroy(link));
}

void opened_by_name(const char* name) {
  void* library = dlopen(name, RTLD_NOW);
  EXPECT(library != nullptr);
  save(fetch(compile(kCaller + kCallee, {}),
             reinterpret_cast<decltype(&nvrtcGetCUBINSize)>(dlsym(library, "nvrtcGetCUBINSize")),
             reinterpret_cast<decltype(&nvrtcGetCUBIN)>(dlsym(library, "nvrtcGetCUBIN"))));
}

void load() {
  start();
  CUmodule module;
  CUfunction answer;
  CUdeviceptr place;
  CHECK(cuModuleLoad(&module, arguments[2]));
  CHECK(cuModuleGetFunction(&answer, module, "answer"));
  CHECK(cuMemAlloc(&place, 4));
  CHECK(cuMemsetD32(place, 14, 1));
  void* parameters[] = {&place};
  CHECK(cuLaunchCooperativeKernel(answer, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters));
  int value;
  CHECK(cuMemcpyDtoH(&value, place, 4));
  EXPECT(value == 42);
}

int main(int, char** argv) {
  run_scene(argv,
            {{"nvrtc", [] { save(fetch(compile(kCaller + kCallee, {}), nvrtcGetCUBINSize, nvrtcGetCUBIN)); }},
             {"dlopen_versioned", [] { opened_by_name("libnvrtc.so.13"); }},
             {"dlopen_plain", [] { opened_by_name("libnvrtc.so"); }},
             {"link_ptx", [] { jit_link({ptx(kCaller), ptx(kCallee)}); }},
             {"link_cubins", [] { jit_link({object(kCaller), object(kCallee)}); }},
             {"link_lto", [] { jit_link({lto(kCaller), lto(kCallee)}, {"-lto"}); }},
             {"link_lto_caller", [] { jit_link({lto(kCaller), ptx(kCallee)}, {"-lto"}); }},
             {"link_lto_callee", [] { jit_link({ptx(kCaller), lto(kCallee)}, {"-lto"}); }},
             {"link_device_runtime", [] { jit_link({ptx(kCaller), ptx(kSynchronising), kDeviceRuntime}); }},
             {"link_lto_device_runtime", [] { jit_link({lto(kCaller), lto(kCallee), kDeviceRuntime}, {"-lto"}); }},
             {"driver_link", driver_link},
             {"load", load}});
}
