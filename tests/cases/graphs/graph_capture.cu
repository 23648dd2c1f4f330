// What a capture records, and what each call does to a capture under way.
// nvcc: -lcuda
// check-finds: leak uninitialized
#include <thread>

#include "graphs.h"

int *data, host;
void* pointer;
cudaStream_t stream, side, idle;
cudaEvent_t event, outside, earlier;
cudaGraph_t graph;
cudaGraphExec_t exec;
cudaStreamCaptureStatus status;

int launchOn(cudaStream_t on) { return add<<<1, 1, 0, on>>>(data, 1), cudaGetLastError(); }
int begin(cudaStream_t on, int mode = 0) { return cudaStreamBeginCapture(on, cudaStreamCaptureMode(mode)); }
int spoil() { return cudaStreamQuery(stream), cudaGetLastError(); }
int forkSide() { return cudaEventRecord(event, stream), cudaStreamWaitEvent(side, event); }
int joinSide() { return cudaEventRecord(event, side), cudaStreamWaitEvent(stream, event); }

template <class Call>
int elsewhere(Call call) {
  int result;
  std::thread([&] { cudaSetDevice(0), result = call(); }).join();
  return result;
}

// Prints the call's code, the capture's status after it, and the code of the capture's end.
template <class Call>
void during(int mode, const char* text, Call call) {
  stream = newStream(), side = newStream(), event = newEvent();
  CHECK(cudaEventRecord(earlier = newEvent(), stream));
  CHECK(begin(stream, mode));
  CHECK(launchOn(stream));
  const int code = call();
  cudaStreamIsCapturing(stream, &status);
  startResult(text), std::printf("mode %d: %d, status %d", mode, code, status);
  std::printf(", end %d", cudaStreamEndCapture(stream, &graph));
  cudaStreamIsCapturing(side, &status);
  std::printf(", side %d", status);
  if (status) std::printf(" end %d", cudaStreamEndCapture(side, &graph));
  cudaStreamIsCapturing(stream, &status);
  std::printf(", after %d\n", status);
  cudaGetLastError();
}
#define DURING(mode, ...) during(mode, #__VA_ARGS__, [&]() -> int { return __VA_ARGS__; })

void rules() {
  float time;
  unsigned long long id;
  CUcontext context;
  CHECK(cuCtxGetCurrent(&context));
  for (int mode : {0, 1, 2}) {
    DURING(mode, cudaMalloc(&pointer, 4));
    DURING(mode, elsewhere([] { return cudaMalloc(&pointer, 4); }));
    DURING(mode, cudaStreamSynchronize(idle));
    DURING(mode, cudaStreamQuery(idle));
    DURING(mode, cudaEventQuery(outside));
    DURING(mode, cudaEventSynchronize(outside));
    DURING(mode, cudaDeviceSynchronize());
    DURING(mode, elsewhere([] { return cudaStreamEndCapture(stream, &graph); }));
  }
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  SHOW(cudaThreadExchangeStreamCaptureMode(&mode), mode);
  DURING(0, cudaMalloc(&pointer, 4));
  SHOW(cudaThreadExchangeStreamCaptureMode(&mode), mode);
  DURING(0, begin(stream));
  DURING(0, launchOn(0));
  DURING(0, launchOn(idle));
  DURING(0, cudaMemcpy(&host, data, 4, cudaMemcpyDeviceToHost));
  DURING(0, cudaMemcpyAsync(&host, data, 4, cudaMemcpyDeviceToHost, stream));
  DURING(2, cudaStreamSynchronize(0));
  DURING(2, cudaStreamQuery(0));
  DURING(0, cudaStreamIsCapturing(0, &status));
  DURING(0, cudaStreamGetCaptureInfo(0, &status));
  DURING(0, cudaEventRecord(event, 0));
  DURING(0, cudaStreamGetId(stream, &id));
  DURING(0, cudaStreamGetPriority(stream, &host));
  DURING(0, cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  DURING(0, cudaGraphLaunch(exec, stream));
  DURING(0, cudaGraphUpload(exec, stream));
  DURING(0, cudaGraphInstantiate(&exec, newGraph()));
  DURING(0, cuCtxRecordEvent(context, event));
  DURING(0, cuCtxWaitEvent(context, outside));
  DURING(0, cudaStreamWaitEvent(stream, outside));
  DURING(0, cudaStreamWaitEvent(stream, event));
  DURING(0, cudaStreamWaitEvent(stream, earlier));
  DURING(0, cudaStreamWaitEvent(stream, outside, cudaEventWaitExternal));
  DURING(0, cudaEventRecord(event, stream), cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
  DURING(0, cudaEventRecord(event, stream), cudaStreamWaitEvent(0, event));
  DURING(2, cudaEventRecord(event, stream), cudaEventQuery(event));
  DURING(2, cudaEventRecord(event, stream), cudaEventSynchronize(event));
  DURING(2, cudaEventRecord(event, stream), cudaEventElapsedTime(&time, outside, event));
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventSynchronize(event));
  SHOW(cudaEventElapsedTime(&time, outside, event));
  SHOW(cudaStreamWaitEvent(idle, event));
  cudaEvent_t stale = event;
  DURING(0, cudaStreamWaitEvent(stream, stale));
  SHOW(cudaEventRecord(stale, idle), cudaEventSynchronize(stale));
  DURING(0, forkSide());
  DURING(0, forkSide(), launchOn(side));
  DURING(0, forkSide(), launchOn(side), joinSide());
  DURING(0, forkSide(), cudaStreamEndCapture(side, &graph));
  DURING(0, begin(side), forkSide());
  DURING(0, cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies));
  DURING(0, cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 2));
  DURING(0, cudaStreamGetCaptureInfo(stream, &status, &id, &graph), addEmpty(graph), 0);
  DURING(0, cudaStreamGetCaptureInfo(stream, &status, &id, &graph), cudaGraphDestroy(graph));
  DURING(0, cudaStreamGetCaptureInfo(stream, &status, &id, &graph), cudaGraphInstantiate(&exec, graph));
  DURING(0, cudaStreamEndCapture(stream, nullptr));
  DURING(0, add<<<0, 1, 0, stream>>>(data, 1), cudaGetLastError() != 0);
  DURING(0, spoil(), launchOn(stream));
  DURING(0, spoil(), cudaEventRecord(event, stream));
  DURING(0, spoil(), cudaStreamSynchronize(stream));
  DURING(0, spoil(), cudaMalloc(&pointer, 4));
  DURING(0, spoil(), launchOn(0));
  DURING(0, spoil(), cudaStreamGetCaptureInfo(stream, &status, &id, &graph));
  DURING(0, cudaEventRecord(event, stream), spoil(), cudaStreamWaitEvent(side, event));
  SHOW(begin(0));
  SHOW(begin(idle, 3));
  SHOW(cudaStreamEndCapture(idle, &graph));
  SHOW(cudaStreamIsCapturing(idle, nullptr));
  SHOW(cudaStreamUpdateCaptureDependencies(idle, nullptr, nullptr, 0));
  SHOW(cudaThreadExchangeStreamCaptureMode(&(mode = cudaStreamCaptureMode(3))));
  SHOW(begin(side = newStream()), cudaStreamDestroy(side));
  SHOW(cudaMalloc(&pointer, 4));
}

void recorded() {
  stream = newStream(cudaStreamNonBlocking), side = newStream();
  CHECK(begin(stream));
  SHOW(launchOn(0));
  CHECK(cudaMemsetAsync(data, 0, 4, stream));
  CHECK(cudaMemsetAsync(data, 0, 0, stream));
  CHECK(cudaMemcpyAsync(data, data + 1, 0, cudaMemcpyDefault, stream));
  CHECK(forkSide());
  CHECK(launchOn(side));
  CHECK(joinSide());
  const cudaGraphNode_t* last;
  size_t count;
  SHOW(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &last, nullptr, &count), count);
  CHECK(launchOn(stream));
  CHECK(cudaEventRecordWithFlags(outside, stream, cudaEventRecordExternal));
  CHECK(cudaLaunchHostFunc(stream, doNothing, nullptr));
  CHECK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &last, nullptr, &count));
  cudaGraphNode_t manual = addKernel(graph, {last, last + count}, scale, data, 10);
  CHECK(cudaStreamUpdateCaptureDependencies(stream, &manual, nullptr, 1, cudaStreamSetCaptureDependencies));
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, 1, 0, stream, &early, 1};
  CHECK(cudaLaunchKernelEx(&config, add, data + 1, 5));
  CHECK(cudaStreamEndCapture(stream, &graph));
  showShape("captured", graph);
  CHECK(cudaStreamBeginCaptureToGraph(stream, graph, &manual, nullptr, 1, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemcpyAsync(&host, data, 4, cudaMemcpyDeviceToHost, stream));
  SHOW(cudaStreamBeginCaptureToGraph(side, graph, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(stream, &graph));
  cudaGraph_t unused;
  SHOW(cudaStreamEndCapture(side, &unused));
  showShape("extended", graph);
  finishKernels();
  CHECK(cudaGraphLaunch(instantiate(graph), stream));
  finishKernels();
  SHOW(host);
}

int main() {
  CHECK(cudaMalloc(&data, 8));
  idle = newStream(cudaStreamNonBlocking), outside = newEvent(), exec = instantiate(newGraph());
  CHECK(launchOn(idle));
  CHECK(cudaEventRecord(outside, idle));
  finishKernels();
  rules();
  recorded();
}
