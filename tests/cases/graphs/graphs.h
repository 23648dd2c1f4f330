// Shared by the cases on streams and graphs.
#pragma once

#define SHOW_CLEARS_LAST_ERROR
#include "../common/show.h"

__global__ void add(int* total, int amount) { atomicAdd(total, amount); }
__global__ void scale(int* total, int factor) { *total *= factor; }

inline void doNothing(void*) {}

inline cudaGraph_t newGraph() {
  cudaGraph_t graph;
  CHECK(cudaGraphCreate(&graph, 0));
  return graph;
}

inline cudaStream_t newStream(unsigned flags = 0) {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline cudaEvent_t newEvent(unsigned flags = 0) {
  cudaEvent_t event;
  CHECK(cudaEventCreateWithFlags(&event, flags));
  return event;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned flags = 0) {
  cudaGraphExec_t exec;
  CHECK(cudaGraphInstantiate(&exec, graph, flags));
  return exec;
}

using Nodes = std::vector<cudaGraphNode_t>;

inline cudaGraphNode_t addEmpty(cudaGraph_t graph, Nodes after = {}) {
  cudaGraphNode_t node;
  CHECK(cudaGraphAddEmptyNode(&node, graph, after.data(), after.size()));
  return node;
}

template <class... Arguments>
cudaGraphNode_t addKernel(cudaGraph_t graph, Nodes after, void (*kernel)(Arguments...), Arguments... arguments) {
  void* pointers[] = {&arguments...};
  const cudaKernelNodeParams params{reinterpret_cast<void*>(kernel), 1, 1, 0, pointers, nullptr};
  cudaGraphNode_t node;
  CHECK(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &params));
  return node;
}

// Each node's type, then each edge by its nodes' places.
inline void showShape(const char* label, cudaGraph_t graph) {
  cudaGraphNode_t nodes[64], from[64], to[64];
  cudaGraphEdgeData data[64];
  size_t count = 64, edges = 64;
  CHECK(cudaGraphGetNodes(graph, nodes, &count));
  CHECK(cudaGraphGetEdges(graph, from, to, data, &edges));
  startResult(label), std::printf("nodes");
  for (size_t i = 0; i < count; ++i) {
    CUgraphNodeType type;
    CHECK(cuGraphNodeGetType(nodes[i], &type));
    std::printf(" %d", type);
  }
  const auto place = [&](cudaGraphNode_t node) { return std::find(nodes, nodes + count, node) - nodes; };
  for (size_t i = 0; i < edges; ++i) {
    std::printf(" %td>%td", place(from[i]), place(to[i]));
    if (data[i].type || data[i].from_port) std::printf("(port %d, type %d)", data[i].from_port, data[i].type);
  }
  std::printf("\n");
}
