// Which copies, fills and frees wait for earlier work: `W` if the call does, and `.` if it returns first. Each is tried
// behind a kernel that ends by itself if a wait is due, and else only when the call has returned.
// nvcc: -lcuda --default-stream per-thread
// skip-on-gpu: on a GPU, our libraries also wait for a batched copy from host to host
// check-finds: leak
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

struct Gate {
  volatile int is_open, has_ended;
};

__global__ void hold(Gate* gate, long long cycles) {
  for (const long long start = clock64(); !gate->is_open && clock64() - start < cycles;) __nanosleep(1000);
  gate->has_ended = 1;
}

using Call = std::function<int()>;
const cudaStream_t stream = cudaStreamPerThread;
Gate* gate;

// `prepare` may be the call itself, since a GPU loads the code for a fill when it is first used.
char try_call(char due, const Call& prepare, const Call& call) {
  prepare();
  cudaDeviceSynchronize();
  *gate = {};
  hold<<<1, 1, 0, stream>>>(gate, due == 'W' ? 4'000'000 : 10'000'000'000);
  const int error = call();
  const bool has_waited = gate->has_ended;
  gate->is_open = 1;
  cudaDeviceSynchronize();
  return error != 0 ? 'E' : has_waited ? 'W' : '.';
}

void show(const std::string& label, const char* due, const std::vector<Call>& calls) {
  std::string seen;
  for (const Call& call : calls) seen += try_call(*due++, call, call);
  std::printf("exact %s %s\n", label.c_str(), seen.c_str());
}

void show_copies(const std::string& label, const char* due, char* to, const char* from,
                 cudaMemcpyKind kind = cudaMemcpyDefault) {
  to += 2048;
  show(label, due,
       {[=] { return cudaMemcpy(to, from, 4, kind); }, [=] { return cudaMemcpyAsync(to, from, 4, kind, stream); },
        [=] { return cudaMemcpy2D(to, 512, from, 256, 16, 4, kind); },
        [=] { return cudaMemcpy2DAsync(to, 512, from, 256, 16, 4, kind, stream); }});
}

void show_fills(const std::string& label, const char* due, char* to) {
  show(label, due, {[=] { return cudaMemset(to, 0, 4); }, [=] { return cudaMemsetAsync(to, 0, 4, stream); }});
}

void show_batch(const std::string& label, const char* due, void* to, const void* from, cudaMemcpySrcAccessOrder order) {
  show(label, due, {[=] {
         size_t bytes = 4, first = 0;
         cudaMemcpyAttributes attributes{order};
         return cudaMemcpyBatchAsync(&to, &from, &bytes, 1, &attributes, &first, 1, stream);
       }});
}

void show_free(const char* label, char due, const std::function<int(void**)>& allocate,
               cudaError_t (*release)(void*) = cudaFree) {
  void* pointer;
  std::printf("exact free.%s %c\n", label,
              try_call(due, [&] { return allocate(&pointer); }, [&] { return release(pointer); }));
}

void show_in_capture(const char* label, const Call& call) {
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  const int error = call();
  std::printf("exact captured.%s %d %d\n", label, error, cudaStreamEndCapture(stream, &graph));
}

void set_sync_memops(char* memory, unsigned value) {
  cuPointerSetAttribute(&value, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, reinterpret_cast<CUdeviceptr>(memory));
}

int main() {
  static char pageable[4096];
  char *pinned, *device, *other, *managed;
  cudaMallocHost(&gate, sizeof *gate);
  cudaMallocHost(&pinned, 4096);
  cudaMalloc(&device, 4096);
  cudaMalloc(&other, 4096);
  cudaMallocManaged(&managed, 4096);
  cudaArray_t array;
  const cudaChannelFormatDesc channel = cudaCreateChannelDesc<int>();
  cudaMallocArray(&array, &channel, 4, 4);
  const Call to_array = [&] { return cudaMemcpy2DToArray(array, 0, 0, device, 64, 16, 4, cudaMemcpyDefault); };

  show_copies("pinned>pinned", "WWWW", pinned, pinned);
  show_copies("pageable>pinned", "WWWW", pinned, pageable);
  show_copies("pinned>pageable", "WWWW", pageable, pinned);
  show_copies("pageable>device", "W.W.", device, pageable);
  show_copies("pinned>device", "W.W.", device, pinned);
  show_copies("device>pinned", "W.W.", pinned, device);
  show_copies("device>pageable", "WWWW", pageable, device);
  show_copies("device>device", "....", device, other);
  show_copies("managed>managed", "W.W.", managed, managed);
  show_copies("managed>pinned", "W.W.", pinned, managed);
  show_copies("managed_as_host>device", "WWWW", device, managed, cudaMemcpyHostToDevice);
  show_copies("device>managed_as_host", "WWWW", managed, device, cudaMemcpyDeviceToHost);
  show_copies("pinned_as_device>pinned", "WWWW", pinned, pinned, cudaMemcpyDeviceToHost);
  show_fills("fill.device", "..", device);
  show_fills("fill.pinned", "W.", pinned);
  show_fills("fill.managed", "W.", managed);
  show("device>array", ".", {to_array});
  show_batch("batch.pinned>pinned", ".", pinned + 64, pinned, cudaMemcpySrcAccessOrderStream);
  show_batch("batch.pinned_during_call", "W", device, pinned, cudaMemcpySrcAccessOrderDuringApiCall);
  show_batch("batch.pageable_during_call", ".", device, pageable, cudaMemcpySrcAccessOrderDuringApiCall);

  show_free("device", 'W', [](void** pointer) { return cudaMalloc(pointer, 64); });
  show_free("managed", 'W', [](void** pointer) { return cudaMallocManaged(pointer, 64); });
  show_free("pinned", 'W', [](void** pointer) { return cudaMallocHost(pointer, 64); }, cudaFreeHost);
  show_free("pool", '.', [](void** pointer) { return cudaMallocAsync(pointer, 64, stream); });
  show_free("graph", '.', [](void** pointer) {
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(pointer, 64, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph);
    return cudaGraphLaunch(exec, stream);
  });

  show_in_capture("copy_to_host", [&] { return cudaMemcpy(pageable, device, 4, cudaMemcpyDefault); });
  show_in_capture("copy_on_device", [&] { return cudaMemcpy(other, device, 4, cudaMemcpyDefault); });
  show_in_capture("copy_of_nothing", [&] { return cudaMemcpy(other, device, 0, cudaMemcpyDefault); });
  show_in_capture("copy_to_array", to_array);
  show_in_capture("fill", [&] { return cudaMemset(device, 0, 4); });
  show_in_capture("async_on_host", [&] { return cudaMemcpyAsync(pinned, pageable, 4, cudaMemcpyDefault, stream); });

  set_sync_memops(device, 1);
  set_sync_memops(managed, 0);
  show_copies("flagged>device", "W.W.", other, device);
  show_copies("device>flagged", "W.W.", device, other);
  show_copies("unflagged_managed", "....", managed, managed);
  show_fills("fill.flagged", "W.", device);
  show("flagged>array", "W", {to_array});
  cudaSetDeviceFlags(cudaDeviceSyncMemops);
  show_copies("flagged_context", "W.W.", other, other);
  show_fills("fill.flagged_context", "W.", other);
}
