// Invalid calls on streams and events, in both APIs, and the code of each. A kernel traps at the end.
// nvcc: -lcuda
// check-finds: uninitialized
#include <atomic>
#include <chrono>
#include <thread>

#include "graphs.h"

int* data;
cudaStream_t stream;
cudaEvent_t event;
std::atomic<int> heard{-1};

__global__ void trapWhenTold(volatile int* told) {
  for (int turn = 0; turn < 1000000 && !*told; ++turn) __nanosleep(1000);
  __trap();
}

void arguments() {
  cudaStream_t made;
  cudaEvent_t unused = newEvent(), untimed = newEvent(cudaEventDisableTiming);
  unsigned long long id, otherId;
  CUcontext context, current;
  CUgreenCtx green;
  int number;
  float time;
  SHOW(cudaStreamCreate(nullptr));
  SHOW(cudaStreamCreateWithFlags(&made, 2));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cuStreamDestroy(CU_STREAM_LEGACY));
  SHOW(cuStreamDestroy(CU_STREAM_PER_THREAD));
  SHOW(cudaStreamGetFlags(stream, nullptr));
  SHOW(cudaStreamGetPriority(stream, nullptr));
  SHOW(cudaStreamGetId(stream, nullptr));
  SHOW(cudaStreamGetId(0, &id), cudaStreamGetId(stream, &otherId), id != otherId);
  SHOW(cudaStreamGetDevice(cudaStreamPerThread, &number));
  SHOW(number);
  SHOW(cuStreamGetCtx(stream, nullptr));
  SHOW(cuCtxGetCurrent(&current), cuStreamGetCtx_v2(stream, &context, &green), context == current && !green);
  SHOW(cudaStreamWaitEvent(stream, nullptr));
  SHOW(cudaStreamWaitEvent(stream, event, 2));
  SHOW(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
  SHOW(cudaStreamAddCallback(stream, nullptr, nullptr, 0));
  SHOW(cuStreamAddCallback(stream, [](CUstream, CUresult, void*) {}, nullptr, 1));
  SHOW(cudaLaunchHostFunc(stream, nullptr, nullptr));
  SHOW(cudaEventCreate(nullptr));
  SHOW(cudaEventCreateWithFlags(&unused, 8));
  SHOW(cudaEventCreateWithFlags(&unused, cudaEventInterprocess));
  SHOW(cudaEventDestroy(nullptr));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventRecordWithFlags(event, stream, 2));
  SHOW(cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal));
  SHOW(cuEventQuery(nullptr));
  SHOW(cudaEventSynchronize(nullptr));
  SHOW(cudaEventRecord(event), cudaEventRecord(untimed), cudaDeviceSynchronize());
  SHOW(cudaEventElapsedTime(nullptr, event, event));
  SHOW(cudaEventElapsedTime(&time, event, nullptr));
  SHOW(cudaEventElapsedTime(&time, event, newEvent()));
  SHOW(cudaEventElapsedTime(&time, untimed, event));
  SHOW(cuCtxRecordEvent(current, nullptr));
  SHOW(cuCtxRecordEvent(nullptr, event));
  SHOW(cuCtxRecordEvent(current, event));
  SHOW(cuCtxWaitEvent(nullptr, event));
  SHOW(cuCtxWaitEvent(current, event));
  CUevent foreign;
  CHECK(cuCtxCreate(&context, nullptr, 0, 0));
  CHECK(cuEventCreate(&foreign, 0));
  SHOW(cuEventRecord(foreign, nullptr), cuCtxSynchronize());
  CHECK(cuCtxPopCurrent(&context));
  SHOW(cuEventRecord(foreign, stream));
  SHOW(cuCtxRecordEvent(current, foreign));
  SHOW(cuEventElapsedTime(&time, event, foreign));
  SHOW(cuStreamWaitEvent(stream, foreign, 0));
  CHECK(cuCtxDestroy(context));
}

void attributes() {
  for (int id = 0; id < 18; ++id) {
    CUstreamAttrValue value{};
    const int got = cuStreamGetAttribute(stream, CUstreamAttrID(id), &value);
    startResult("attribute"), std::printf("%d: get %d, value %d", id, got, value.priority);
    std::printf(", set %d\n", cuStreamSetAttribute(stream, CUstreamAttrID(id), &value));
  }
  cudaStreamAttrValue value{};
  const auto set = [&](int id) { return cudaStreamSetAttribute(stream, cudaStreamAttrID(id), &value); };
  int priority;
  SHOW(value.priority = 9, set(cudaStreamAttributeSynchronizationPolicy));
  SHOW(set(cudaStreamAttributeMemSyncDomain));
  SHOW(set(cudaStreamAttributeMemSyncDomainMap));
  SHOW(value.priority = -9, set(cudaStreamAttributePriority));
  SHOW(cudaStreamGetPriority(stream, &priority), priority);
  const auto window = [&](size_t bytes, float ratio, int hit, int miss) {
    value.accessPolicyWindow = {data, bytes, ratio, cudaAccessProperty(hit), cudaAccessProperty(miss)};
    return set(cudaStreamAttributeAccessPolicyWindow);
  };
  SHOW(window(64, 2, 2, 1));
  SHOW(window(64, 1, 3, 1));
  SHOW(window(64, 1, 2, 2));
  SHOW(window(size_t(1) << 30, 1, 2, 1));
  SHOW(window(4096, 0.5, 2, 1));
  cudaStream_t copy = newStream();
  SHOW(cudaStreamCopyAttributes(copy, stream));
  SHOW(cudaStreamGetPriority(copy, &priority), priority);
  SHOW(cudaStreamGetAttribute(copy, cudaStreamAttributeAccessPolicyWindow, &value), value.accessPolicyWindow.num_bytes);
}

void fromCallback(void*) {
  void* pointer;
  int number;
  cudaStream_t made;
  cudaGraph_t graph;
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaStreamCreate(&made));
  SHOW(cudaGraphCreate(&graph, 0));
  SHOW(cudaMalloc(&pointer, 4));
  SHOW(cudaFree(data));
  SHOW(cudaMemcpy(&number, data, 4, cudaMemcpyDeviceToHost));
}

void afterFault() {
  int* told;
  CHECK(cudaMallocHost(&told, 4));
  *told = 0;
  cudaGraph_t graph = newGraph();
  addKernel(graph, {}, add, data, 1);
  cudaGraphExec_t exec = instantiate(graph);
  const cudaStreamCallback_t listen = [](cudaStream_t, cudaError_t status, void*) { heard = status; };
  trapWhenTold<<<1, 1, 0, stream>>>(told);
  CHECK(cudaStreamAddCallback(stream, listen, nullptr, 0));
  *told = 1;
  SHOW(cudaStreamSynchronize(stream));
  for (int turn = 0; turn < 1000 && heard < 0; ++turn) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  SHOW(heard.load());
  cudaStream_t made;
  cudaEvent_t madeEvent;
  cudaStreamCaptureStatus status;
  unsigned flags;
  int number;
  float time;
  SHOW(cudaStreamQuery(0));
  SHOW(cudaStreamCreate(&made));
  SHOW(cudaStreamGetFlags(stream, &flags));
  SHOW(cudaStreamGetPriority(stream, &number));
  SHOW(cudaDeviceGetStreamPriorityRange(&number, &number));
  SHOW(cudaStreamIsCapturing(stream, &status));
  SHOW(cudaStreamWaitEvent(stream, event));
  SHOW(cudaStreamAddCallback(stream, listen, nullptr, 0));
  SHOW(cudaLaunchHostFunc(stream, doNothing, nullptr));
  SHOW(cudaEventCreate(&madeEvent));
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventRecord(event));
  SHOW(cudaEventElapsedTime(&time, event, event));
  SHOW(cudaGraphLaunch(exec, stream));
  SHOW(cudaGraphExecDestroy(exec));
  SHOW(cudaGraphInstantiate(&exec, graph));
  SHOW(cudaGraphDestroy(graph));
  SHOW(cudaGraphCreate(&graph, 0));
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  SHOW(cudaEventDestroy(event));
  SHOW(cudaStreamDestroy(stream));
}

int main() {
  CHECK(cudaMalloc(&data, 4096));
  stream = newStream(), event = newEvent();
  add<<<1, 1>>>(data, 1);
  arguments();
  attributes();
  CHECK(cudaLaunchHostFunc(stream, fromCallback, nullptr));
  finishKernels();
  afterFault();
}
