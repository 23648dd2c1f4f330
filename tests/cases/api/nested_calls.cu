// The device runtime: the order of nested work, its copies and fills, its queries, and its errors.
// nvcc: -rdc=true -lcudadevrt
// check-finds: out-of-bounds
#include <cstring>

#include "../common/show.h"

constexpr int kMost = 64;
__device__ long long results[kMost];
__device__ int used, order, scratch[64], visited;
__device__ char texts[2][64];

__device__ void keep(long long value) { results[used++] = value; }

__global__ void append(int digit) { order = order * 10 + digit; }
__global__ void keepOrder() { keep(order); }
__global__ void appendTwice(int digit) {
  append<<<1, 1>>>(digit);
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(digit + 1);
}
__global__ void visit() { atomicAdd(&visited, 1); }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void descend(int depth) {
  ++visited;
  if (depth > 1) descend<<<1, 1>>>(depth - 1);
}

__global__ void ordered() {
  cudaStream_t first, second;
  cudaEvent_t event;
  keep(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
  keep(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  keep(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  appendTwice<<<1, 1, 0, cudaStreamTailLaunch>>>(6);
  keepOrder<<<1, 1, 0, cudaStreamTailLaunch>>>();
  appendTwice<<<1, 1, 0, first>>>(1);
  append<<<1, 1, 0, first>>>(3);
  keep(cudaEventRecord(event, first));
  keep(cudaStreamWaitEvent(second, event, 0));
  appendTwice<<<1, 1, 0, second>>>(4);
  keep(cudaEventDestroy(event));
  keep(cudaStreamDestroy(first));
  keep(cudaStreamDestroy(second));
}

__global__ void sumScratch(int* heap) {
  long long sum = 0;
  for (int value : scratch) sum = sum * 3 % 1000003 + value;
  keep(sum);
  keep(scratch[0]), keep(scratch[32]), keep(scratch[33]), keep(scratch[63]);
  keep(cudaFree(heap));
}

__global__ void copies() {
  int* heap;
  keep(cudaMalloc(&heap, 64));
  for (int i = 0; i < 16; ++i) heap[i] = i;
  for (int& value : scratch) value = 5;
  keep(cudaMemsetAsync(scratch, 0, sizeof scratch));
  keep(cudaMemcpyAsync(scratch + 4, heap, 64, cudaMemcpyDeviceToDevice));
  keep(cudaMemset2DAsync(scratch + 32, 16, 0, 4, 3));
  keep(cudaMemcpy2DAsync(scratch + 48, 16, heap, 8, 8, 4, cudaMemcpyDeviceToDevice));
  sumScratch<<<1, 1, 0, cudaStreamTailLaunch>>>(heap);
}

__global__ void queries() {
  int number;
  size_t size;
  cudaFuncAttributes attributes;
  keep(cudaGetDevice(&number)), keep(number);
  keep(cudaDeviceGetAttribute(&number, cudaDevAttrMaxThreadsPerBlock, 0)), keep(number);
  keep(cudaDeviceGetAttribute(&number, cudaDevAttrComputeCapabilityMajor, 0)), keep(number);
  keep(cudaDeviceGetLimit(&size, cudaLimitDevRuntimePendingLaunchCount)), keep(size);
  keep(cudaFuncGetAttributes(&attributes, bounded)), keep(attributes.maxThreadsPerBlock);
  const char* found[] = {cudaGetErrorName(cudaErrorInvalidValue), cudaGetErrorString(cudaErrorInvalidConfiguration)};
  for (int which = 0; which < 2; ++which)
    for (int i = 0; (texts[which][i] = found[which][i]); ++i) {}
}

__global__ void mistakes() {
  cudaStream_t stream;
  cudaEvent_t event;
  void* memory;
  visit<<<0, 1>>>();
  keep(cudaPeekAtLastError()), keep(cudaGetLastError()), keep(cudaGetLastError());
  visit<<<1, 2048>>>();
  keep(cudaGetLastError());
  visit<<<1, 1, 100000>>>();
  keep(cudaGetLastError());
  bounded<<<1, 128>>>();
  keep(cudaGetLastError());
  keep(cudaStreamCreateWithFlags(&stream, 0));
  keep(cudaEventCreateWithFlags(&event, 0));
  keep(cudaMemcpyAsync(scratch, scratch + 1, 4, cudaMemcpyHostToDevice));
  keep(cudaMalloc(&memory, size_t(1) << 40));
  keep(cudaGetLastError());
}

__global__ void fromEveryThread() { visit<<<2, 3>>>(); }

// Nothing in the tail can start, so these fill the pool of pending launches.
__global__ void tooMany() {
  int launched = 0;
  cudaError_t error = cudaSuccess;
  for (; launched < 5000 && error == cudaSuccess; ++launched) {
    visit<<<1, 1, 0, cudaStreamTailLaunch>>>();
    error = cudaGetLastError();
  }
  keep(error), keep(launched);
}

__global__ void wild(int* to) { *to = 1; }
__global__ void startWild() { wild<<<1, 1>>>(nullptr); }

void report(const std::string& label) {
  show(label + ".status", cudaDeviceSynchronize());
  long long kept[kMost];
  int count, visits, zero = 0;
  CHECK(cudaMemcpyFromSymbol(kept, results, sizeof kept));
  CHECK(cudaMemcpyFromSymbol(&count, used, 4));
  CHECK(cudaMemcpyFromSymbol(&visits, visited, 4));
  for (int i = 0; i < count; ++i) show(label, kept[i]);
  show(label + ".visited", visits);
  CHECK(cudaMemcpyToSymbol(used, &zero, 4));
  CHECK(cudaMemcpyToSymbol(visited, &zero, 4));
}

int main() {
  ordered<<<1, 1>>>(), report("ordered");
  copies<<<1, 1>>>(), report("copies");
  queries<<<1, 1>>>(), report("queries");
  char text[2][64];
  CHECK(cudaMemcpyFromSymbol(text, texts, sizeof text));
  printText("name", text[0]), printText("string", text[1]);
  mistakes<<<1, 1>>>(), report("mistakes");
  fromEveryThread<<<3, 70>>>(), report("every_thread");
  descend<<<1, 1>>>(200), report("deep");
  tooMany<<<1, 1>>>(), report("too_many");
  startWild<<<1, 1>>>();
  SHOW(cudaDeviceSynchronize());
}
