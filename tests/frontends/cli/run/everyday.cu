// Runs the scene that its argument names. What it expects is what the CUDA documentation promises, so the scenes
// that end with status 0 do so on NVIDIA's libraries too.
// nvcc: -lcuda
#include <cuda.h>

#include <cstring>
#include <map>

#include "../../../cases/common/case.h"

#define EXPECT(...) checkStatus(!(__VA_ARGS__), #__VA_ARGS__, __LINE__)

__constant__ int factors[2] = {2, 3};
__managed__ int launches = 10;

__global__ void multiply(int* values) {
  values[threadIdx.x] *= factors[threadIdx.x % 2];
  if (threadIdx.x == 0) ++launches;
}

__global__ void __launch_bounds__(1024, 2) last_shared_word(int* out, int words) {
  extern __shared__ int staged[];
  staged[words - 1] = words;
  __syncthreads();
  *out = staged[words - 1];
}

__global__ void say(int number) { printf("said %d\n", number); }

void memory_kinds() {
  int *device, *pinned, *managed;
  CHECK(cudaMalloc(&device, 8));
  CHECK(cudaMallocHost(&pinned, 8));
  CHECK(cudaMallocManaged(&managed, 8));
  const std::map<int*, cudaMemoryType> kinds = {
      {device, cudaMemoryTypeDevice}, {pinned, cudaMemoryTypeHost}, {managed, cudaMemoryTypeManaged}};
  for (const auto& [memory, kind] : kinds) {
    cudaPointerAttributes attributes;
    CHECK(cudaPointerGetAttributes(&attributes, memory + 1));
    EXPECT(attributes.type == kind && attributes.devicePointer == memory + 1);
    int values[] = {5, 7};
    CHECK(cudaMemcpyAsync(memory, values, 8, cudaMemcpyDefault, cudaStreamPerThread));
    multiply<<<1, 2, 0, cudaStreamPerThread>>>(memory);
    CHECK(cudaMemcpy(values, memory, 8, cudaMemcpyDefault));
    EXPECT(values[0] == 10 && values[1] == 21);
  }
  EXPECT(launches == 13);
  int plain[4];
  EXPECT(cudaMemcpy(plain, device + 1, 1 << 24, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  EXPECT(cudaFree(device + 1) == cudaErrorInvalidValue);
  CHECK(cudaFreeHost(pinned));
  CHECK(cudaFree(managed));
  CHECK(cudaFree(device));
  EXPECT(cudaFree(device) == cudaErrorInvalidValue);
}

void pitched() {
  cudaPitchedPtr box;
  cudaMemcpy3DParms copy{};
  char letters[] = "abcdefghijkl";
  copy.extent = make_cudaExtent(3, 2, 2);
  CHECK(cudaMalloc3D(&box, copy.extent));
  copy.srcPtr = make_cudaPitchedPtr(letters, 3, 3, 2);
  copy.dstPtr = box;
  copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
  CHECK(cudaMemset2D(static_cast<char*>(box.ptr) + box.pitch + 1, box.pitch, '.', 2, 2));
  char rows[] = "--- --- --- ---";
  CHECK(cudaMemcpy2D(rows, 4, box.ptr, box.pitch, 3, 4, cudaMemcpyDeviceToHost));
  EXPECT(std::strcmp(rows, "abc d.. g.. jkl") == 0);
}

void symbols_and_reset() {
  int values[] = {9, 0};
  CHECK(cudaMemcpyToSymbol(factors, values, sizeof(int), sizeof(int)));
  EXPECT(cudaMemcpyToSymbol(factors, values, sizeof values, sizeof(int)) == cudaErrorInvalidValue);
  CHECK(cudaMemcpyFromSymbol(values, factors, sizeof values));
  EXPECT(values[0] == 2 && values[1] == 9);
  CHECK(cudaDeviceReset());
  CHECK(cudaMemcpyFromSymbol(values, factors, sizeof values));
  EXPECT(values[0] == 2 && values[1] == 3);
}

void attributes() {
  cudaDeviceProp device;
  CHECK(cudaGetDeviceProperties(&device, 0));
  EXPECT(device.warpSize == 32 && device.maxThreadsDim[2] == 64 && device.maxGridSize[1] == 65535);
  int blocks;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, last_shared_word, 500, 0));
  EXPECT(blocks == device.maxThreadsPerMultiProcessor / 512);

  const int bytes = static_cast<int>(device.sharedMemPerBlockOptin);
  CHECK(cudaFuncSetAttribute(last_shared_word, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  cudaFuncAttributes function;
  CHECK(cudaFuncGetAttributes(&function, last_shared_word));
  EXPECT(function.maxDynamicSharedSizeBytes == bytes);
  DeviceArray<int> out(1);
  int* pointer = out;
  int words = bytes / 4;
  void* arguments[] = {&pointer, &words};
  CHECK(cudaLaunchKernel(last_shared_word, 1, 1, arguments, bytes));
  EXPECT(out.at(0) == words);
}

void driver() {
  const char* ptx = R"(.version 8.0
    .target sm_75
    .address_size 64
    .entry put(.param .u64 place, .param .u32 value) {
      .reg .b64 a;
      .reg .b32 v;
      ld.param.u64 a, [place];
      ld.param.u32 v, [value];
      st.u32 [a], v;
    })";
  CUcontext context;
  CUmodule module;
  CUfunction put;
  struct {
    CUdeviceptr place;
    int value = 77;
  } packed;
  CHECK(cuInit(0));
  EXPECT(cuMemAlloc(&packed.place, 8) == CUDA_ERROR_INVALID_CONTEXT);
  CHECK(cuCtxCreate(&context, nullptr, 0, 0));
  CHECK(cuMemAlloc(&packed.place, 8));
  CHECK(cuMemsetD16(packed.place, 0x0102, 4));
  CHECK(cuModuleLoadData(&module, ptx));
  EXPECT(cuModuleGetFunction(&put, module, "get") == CUDA_ERROR_NOT_FOUND);
  CHECK(cuModuleGetFunction(&put, module, "put"));
  size_t size = 12;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  CHECK(cuLaunchKernel(put, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  EXPECT(download(reinterpret_cast<int*>(packed.place), 2) == std::vector<int>{77, 0x01020102});
  CHECK(cuModuleUnload(module));
  CHECK(cuCtxDestroy(context));
}

void exit_during_launch() { say<<<1, 1>>>(1); }

void unsupported() {
  cudaExternalMemory_t memory;
  const cudaExternalMemoryHandleDesc handle{};
  for (int i = 0; i < 2; ++i) EXPECT(cudaImportExternalMemory(&memory, &handle) == cudaErrorNotSupported);
  EXPECT(cudaGetLastError() == cudaErrorNotSupported);
}

void wild_pointer() {
  multiply<<<1, 1>>>(reinterpret_cast<int*>(64));
  for (int i = 0; i < 2; ++i) EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

void crash() {
  say<<<1, 1>>>(7);
  finishKernels();
  std::fflush(stdout);
  std::abort();
}

int main(int, char** argv) {
  const std::map<std::string, void (*)()> scenes = {
      {"memory_kinds", memory_kinds},
      {"pitched", pitched},
      {"symbols_and_reset", symbols_and_reset},
      {"attributes", attributes},
      {"driver", driver},
      {"exit_during_launch", exit_during_launch},
      {"unsupported", unsupported},
      {"wild_pointer", wild_pointer},
      {"crash", crash},
  };
  scenes.at(argv[1])();
}
