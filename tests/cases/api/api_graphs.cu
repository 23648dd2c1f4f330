// Graphs: captured with a fork and a join, built node by node, nested, updated in place, and spoilt during capture.
#include "../common/case.h"

constexpr int kCount = 2000, kBlock = 128, kGrid = ceilDiv(kCount, kBlock);
constexpr size_t kBytes = kCount * sizeof(int);

__global__ void combine(int* out, const int* a, const int* b, int weight) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = (a[i] * weight + b[i]) % 10007;
}

std::vector<int> combined(std::vector<int> a, const std::vector<int>& b, int weight) {
  for (int i = 0; i < kCount; ++i) a[i] = (a[i] * weight + b[i]) % 10007;
  return a;
}

void printShape(const std::string& label, cudaGraph_t graph) {
  size_t nodes, edges, roots;
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  CHECK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  std::printf("exact %s.shape %zu nodes, %zu edges, %zu roots\n", label.c_str(), nodes, edges, roots);
}

cudaGraph_t captureDiamond(cudaStream_t stream, int* x, int* left, int* right, int weight, bool extraNode) {
  cudaStream_t side;
  cudaEvent_t event;
  cudaGraph_t graph;
  CHECK(cudaStreamCreate(&side));
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemcpyAsync(right, x, kBytes, cudaMemcpyDeviceToDevice, stream));
  CHECK(cudaEventRecord(event, stream));
  CHECK(cudaStreamWaitEvent(side, event));
  combine<<<kGrid, kBlock, 0, stream>>>(left, x, x, weight);
  combine<<<kGrid, kBlock, 0, side>>>(right, right, x, 7);
  CHECK(cudaEventRecord(event, side));
  CHECK(cudaStreamWaitEvent(stream, event));
  combine<<<kGrid, kBlock, 0, stream>>>(x, left, right, 3);
  if (extraNode) CHECK(cudaMemsetAsync(left, 0, kBytes, stream));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaEventDestroy(event));
  CHECK(cudaStreamDestroy(side));
  return graph;
}

std::vector<int> diamond(const std::vector<int>& x, int weight) {
  return combined(combined(x, x, weight), combined(x, x, 7), 3);
}

int main() {
  auto want = Random(22).integers<int>(kCount, 0, 9999);
  DeviceArray<int> x(want), left(kCount), right(kCount);
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  cudaGraph_t first = captureDiamond(stream, x, left, right, 2, false),
              second = captureDiamond(stream, x, left, right, 5, false);
  cudaGraph_t longer = captureDiamond(stream, x, left, right, 5, true), outer, spoilt;
  printShape("captured", first);
  verify("capture.runs_nothing", x.host() == want);

  cudaGraphExec_t exec;
  cudaGraphExecUpdateResultInfo update;
  CHECK(cudaGraphInstantiate(&exec, first));
  for (int round = 0; round < 3; ++round) CHECK(cudaGraphLaunch(exec, stream));
  CHECK(cudaGraphExecUpdate(exec, second, &update));  // launches already queued keep their arguments
  CHECK(cudaGraphLaunch(exec, stream));
  CHECK(cudaStreamSynchronize(stream));
  for (int weight : {2, 2, 2, 5}) want = diamond(want, weight);
  reportEqual("replayed", x.host(), want);
  printExact("update.other_shape", cudaGraphExecUpdate(exec, longer, &update));
  printExact("update.reason", update.result);
  printExact("update.last_error", cudaGetLastError());
  CHECK(cudaGraphExecDestroy(exec));

  struct Totals {
    int* pinned;
    std::vector<int> firsts;
  } totals;
  CHECK(cudaMallocHost(&totals.pinned, kBytes));
  cudaGraphNode_t child, fill, kernel, copy, host;
  int *out = x, *filled = left, weight = 11;
  void* arguments[] = {&out, &out, &filled, &weight};
  const cudaMemsetParams fillParams{filled, 0, 1234, sizeof(int), kCount, 1};
  const cudaKernelNodeParams kernelParams{reinterpret_cast<void*>(combine), kGrid, kBlock, 0, arguments, nullptr};
  const cudaHostNodeParams hostParams{
      [](void* p) { static_cast<Totals*>(p)->firsts.push_back(*static_cast<Totals*>(p)->pinned); }, &totals};
  CHECK(cudaGraphCreate(&outer, 0));
  CHECK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, first));
  CHECK(cudaGraphAddKernelNode(&kernel, outer, nullptr, 0, &kernelParams));
  CHECK(cudaGraphAddMemsetNode(&fill, outer, &child, 1, &fillParams));
  CHECK(cudaGraphAddDependencies(outer, &fill, &kernel, nullptr, 1));  // against the order of creation
  CHECK(cudaGraphAddMemcpyNode1D(&copy, outer, &kernel, 1, totals.pinned, x, kBytes, cudaMemcpyDeviceToHost));
  CHECK(cudaGraphAddHostNode(&host, outer, &copy, 1, &hostParams));
  printShape("built", outer);
  weight = 13;  // the node has its own copy until its parameters are set again
  CHECK(cudaGraphInstantiate(&exec, outer));
  CHECK(cudaGraphLaunch(exec, stream));
  CHECK(cudaGraphExecKernelNodeSetParams(exec, kernel, &kernelParams));
  CHECK(cudaGraphLaunch(exec, stream));
  CHECK(cudaGraphNodeSetEnabled(exec, kernel, 0));
  CHECK(cudaGraphLaunch(exec, stream));
  CHECK(cudaStreamSynchronize(stream));
  std::vector<int> firsts;
  for (int used : {11, 13, 0}) {
    want = diamond(want, 2);
    if (used) want = combined(want, std::vector<int>(kCount, 1234), used);
    firsts.push_back(want[0]);
  }
  reportEqual("built", std::vector<int>(totals.pinned, totals.pinned + kCount), want);
  reportEqual("host_node", totals.firsts, firsts);

  cudaStreamCaptureStatus status;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaStreamIsCapturing(stream, &status));
  printExact("capture.active", status);
  printExact("capture.synchronize", cudaStreamSynchronize(stream));
  CHECK(cudaStreamIsCapturing(stream, &status));
  printExact("capture.invalidated", status);
  printExact("capture.end", cudaStreamEndCapture(stream, &spoilt));
  printExact("capture.stream_recovers", cudaStreamSynchronize(stream));

  CHECK(cudaGraphExecDestroy(exec));
  for (cudaGraph_t graph : {first, second, longer, outer}) CHECK(cudaGraphDestroy(graph));
  CHECK(cudaFreeHost(totals.pinned));
  CHECK(cudaStreamDestroy(stream));
  return exitStatus();
}
