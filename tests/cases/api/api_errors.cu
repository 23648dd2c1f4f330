// Invalid calls and their exact codes. All of them leave the device usable, until a kernel traps at the end.
#include <thread>

#include "../common/case.h"

__device__ int table[8];

__global__ void store(int* out, int value) { *out = value; }
__global__ void __launch_bounds__(64) narrow() {}
__global__ void giveUp() { __trap(); }

// Prints what the call returned and what it left as the last error, which this clears.
void refused(const std::string& label, cudaError_t status) {
  std::printf("exact %s %d %s, last %d\n", label.c_str(), status, cudaGetErrorName(status), cudaGetLastError());
}

void launchShape(const std::string& label, dim3 grid, dim3 block, size_t shared, int* out) {
  store<<<grid, block, shared>>>(out, -1);
  refused("launch." + label, cudaPeekAtLastError());
}

void recoverable() {
  DeviceArray<int> data(std::vector<int>(64, 7));
  int host[128] = {}, number;
  void* pointer = host;
  refused("malloc.too_much", cudaMalloc(&pointer, size_t(1) << 50));
  refused("malloc.nothing", cudaMalloc(&pointer, 0));
  verify("malloc.nothing_is_null", pointer == nullptr);
  refused("malloc.no_result", cudaMalloc(static_cast<void**>(nullptr), 16));
  refused("free.null", cudaFree(nullptr));
  refused("copy.null", cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  refused("copy.nothing", cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  refused("copy.bad_kind", cudaMemcpy(data, host, 4, static_cast<cudaMemcpyKind>(7)));
  refused("copy.narrow_pitch", cudaMemcpy2D(data, 8, host, 16, 16, 2, cudaMemcpyHostToDevice));
  refused("symbol.unknown", cudaMemcpyToSymbol(host, host, 4));
  refused("symbol.wrong_kind", cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
  refused("host.not_registered", cudaHostUnregister(host));
  refused("host.not_mapped", cudaHostGetDevicePointer(&pointer, host, 0));
  refused("device.unknown", cudaSetDevice(99));
  refused("device.unknown_attribute", cudaDeviceGetAttribute(&number, static_cast<cudaDeviceAttr>(0), 0));

  cudaStream_t stream;
  cudaEvent_t timed, untimed;
  float elapsed;
  refused("stream.bad_flags", cudaStreamCreateWithFlags(&stream, 0x40));
  CHECK(cudaEventCreate(&timed));
  CHECK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  refused("event.unrecorded", cudaEventElapsedTime(&elapsed, timed, timed));
  for (cudaEvent_t event : {timed, untimed}) CHECK(cudaEventRecord(event));
  finishKernels();
  refused("event.untimed", cudaEventElapsedTime(&elapsed, timed, untimed));
  for (cudaEvent_t event : {timed, untimed}) CHECK(cudaEventDestroy(event));

  launchShape("empty_grid", 0, 1, 0, data);
  launchShape("empty_block", 1, 0, 0, data);
  launchShape("wide_block", 1, 1025, 0, data);
  launchShape("large_block", 1, dim3(32, 33), 0, data);
  launchShape("deep_block", 1, dim3(1, 1, 65), 0, data);
  launchShape("tall_grid", dim3(1, 65536), 1, 0, data);
  launchShape("much_shared", 1, 1, 48 * 1024 + 1, data);
  narrow<<<1, 65>>>();
  refused("launch.over_bounds", cudaPeekAtLastError());
  refused("attribute.much_shared", cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  reportValue("refused_launches_did_nothing", data.at(0), 7);

  cudaSetDevice(-1);
  store<<<1, 1>>>(data, 42);
  printExact("last_error.survives_success", cudaDeviceSynchronize() + cudaPeekAtLastError());
  std::thread([] { printExact("last_error.other_thread", cudaGetLastError()); }).join();
  printExact("last_error.first_read", cudaGetLastError());
  printExact("last_error.second_read", cudaGetLastError());
  reportValue("still_usable", data.at(0), 42);
}

void sticky() {
  void* pointer;
  cudaStream_t stream;
  giveUp<<<1, 1>>>();
  refused("trap.synchronize", cudaDeviceSynchronize());
  refused("trap.synchronize_again", cudaDeviceSynchronize());
  refused("trap.malloc", cudaMalloc(&pointer, 16));
  refused("trap.stream", cudaStreamCreate(&stream));
  narrow<<<1, 1>>>();
  refused("trap.launch", cudaPeekAtLastError());
  int count;
  refused("trap.device_count", cudaGetDeviceCount(&count));
}

int main() {
  recoverable();
  for (cudaError_t status : {cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation, cudaErrorIllegalAddress})
    printText("message" + std::to_string(status), cudaGetErrorString(status));
  sticky();
  return exitStatus();
}
