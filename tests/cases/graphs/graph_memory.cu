// Memory that graphs allocate and free.
// nvcc: -lcuda
#include "graphs.h"

cudaGraphNode_t node;
int* address;

int addAllocation(cudaGraph_t graph, Nodes after, size_t bytes, int device = 0) {
  cudaMemAllocNodeParams params{};
  params.poolProps.allocType = cudaMemAllocationTypePinned;
  params.poolProps.location = {cudaMemLocationTypeDevice, device};
  params.bytesize = bytes;
  const int status = cudaGraphAddMemAllocNode(&node, graph, after.data(), after.size(), &params);
  address = static_cast<int*>(params.dptr);
  return status;
}

int addFree(cudaGraph_t graph, Nodes after, void* pointer) {
  return cudaGraphAddMemFreeNode(&node, graph, after.data(), after.size(), pointer);
}

void showUse(const char* label) {
  startResult(label), std::printf("usage");
  cudaDeviceSynchronize();
  for (int which = 0; which < 4; ++which) {
    size_t bytes;
    CHECK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttributeType(which), &bytes));
    std::printf(" %zu", bytes >> 20);
  }
  std::printf("\n");
}

int main() {
  DeviceArray<int> result(1);
  cudaGraph_t whole = newGraph(), producer = newGraph(), consumer = newGraph(), clone;
  cudaGraphExec_t second;
  SHOW(addAllocation(whole, {}, 0));
  SHOW(addAllocation(whole, {}, 4, 99));
  SHOW(addFree(whole, {}, nullptr));
  SHOW(addFree(whole, {}, result));
  CHECK(addAllocation(whole, {}, 1000));
  int* const first = address;
  const cudaMemsetParams seven{first, 0, 7, 4, 1, 1};
  Nodes after{node};
  CHECK(cudaGraphAddMemsetNode(&node, whole, after.data(), 1, &seven));
  after = {addKernel(whole, {node}, scale, first, 6)};
  CHECK(cudaGraphAddMemcpyNode1D(&node, whole, after.data(), 1, result, first, 4, cudaMemcpyDefault));
  CHECK(addFree(whole, after = {node}, first));
  after = {node};
  SHOW(addFree(whole, after, first));
  SHOW(addFree(consumer, {}, first));
  CHECK(addAllocation(whole, after, 1000));
  SHOW(address == first);
  CHECK(addFree(whole, {node}, address));
  SHOW(cudaGraphClone(&clone, whole));
  SHOW(cudaGraphDestroyNode(node));
  SHOW(cudaGraphRemoveDependencies(whole, &after[0], &node, nullptr, 1));
  SHOW(cudaGraphAddChildGraphNode(&node, newGraph(), nullptr, 0, whole));
  cudaGraphExec_t exec = instantiate(whole);
  SHOW(cudaGraphInstantiate(&second, whole));
  showUse("instantiated");
  SHOW(cudaGraphLaunch(exec, 0));
  SHOW(cudaGraphLaunch(exec, 0));
  SHOW(result.at(0));
  showUse("launched");
  SHOW(cudaFree(first));
  SHOW(cudaDeviceGraphMemTrim(0));
  showUse("trimmed");
  cudaGraphExecUpdateResultInfo info;
  SHOW(cudaGraphExecUpdate(exec, whole, &info));
  SHOW(info.result);
  CHECK(cudaGraphExecDestroy(exec));
  SHOW(cudaGraphInstantiate(&second, whole));

  CHECK(addAllocation(producer, {}, 40 << 20));
  CHECK(addFree(consumer, {}, address));
  SHOW(addFree(producer, {}, address));
  exec = instantiate(producer), second = instantiate(consumer);
  SHOW(cudaGraphLaunch(second, 0));
  SHOW(cudaGraphLaunch(exec, 0));
  SHOW(cudaGraphLaunch(exec, 0));
  SHOW(cudaDeviceGraphMemTrim(0));
  showUse("left allocated");
  SHOW(cudaGraphLaunch(second, 0));
  showUse("freed by a graph");
  SHOW(cudaGraphLaunch(second, 0));
  SHOW(cudaGraphLaunch(exec, 0));
  SHOW(cudaFreeAsync(address, 0));
  CHECK(cudaGraphExecDestroy(exec));
  exec = instantiate(producer, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  SHOW(cudaGraphLaunch(exec, 0));
  SHOW(cudaGraphLaunch(exec, 0));
  CHECK(cudaGraphExecDestroy(exec));
  CHECK(cudaGraphDestroy(producer));
  SHOW(cudaMemset(address, 1, 4));
  CHECK(cudaDeviceSynchronize());  // The free would not wait.
  SHOW(cudaFree(address));
  showUse("freed by a call");
  SHOW(cudaDeviceGraphMemTrim(0));
  size_t bytes = 1;
  SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &bytes));
  SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &(bytes = 0)));
  SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &bytes));
  SHOW(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttributeType(4), &bytes));
  SHOW(cudaDeviceGetGraphMemAttribute(99, cudaGraphMemAttrUsedMemHigh, &bytes));
  SHOW(cudaDeviceGraphMemTrim(99));
  showUse("reset");

  cudaStream_t stream = newStream();
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK(cudaMallocAsync(&address, 4, stream));
  CHECK(cudaMemsetAsync(address, 1, 4, stream));
  CHECK(cudaMemcpyAsync(result, address, 4, cudaMemcpyDefault, stream));
  CHECK(cudaFreeAsync(address, stream));
  CHECK(cudaStreamEndCapture(stream, &clone));
  showShape("captured", clone);
  CHECK(cudaGraphLaunch(instantiate(clone), stream));
  SHOW(result.at(0));
}
