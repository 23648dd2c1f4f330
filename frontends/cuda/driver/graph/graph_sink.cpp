#include "frontends/cuda/driver/graph/graph_sink.h"

#include <algorithm>

#include "frontends/cuda/driver/graph/memory_nodes.h"

namespace twinwarp::driver::graph {

void merge(Frontier& frontier, const Frontier& more) {
  for (std::size_t i = 0; i < more.nodes.size(); ++i) {
    if (std::ranges::find(frontier.nodes, more.nodes[i]) != frontier.nodes.end()) continue;
    frontier.nodes.push_back(more.nodes[i]);
    frontier.data.push_back(more.data[i]);
  }
}

std::vector<Edge> GraphSink::dependencies(bool of_kernel) const {
  return edges_from(graph_at(graph), frontier.nodes.data(), frontier.data.data(), frontier.nodes.size(), of_kernel);
}

void GraphSink::advance_to(const Node& node) {
  frontier.nodes.assign(1, node.handle);
  frontier.data.assign(1, {});
}

void GraphSink::append(Work work, bool is_empty) {
  const std::vector<Edge> before = dependencies();
  if (!is_empty) advance_to(add_node(graph_at(graph), before, std::move(work)));
}

void GraphSink::add(const ContextPointer& context, const Launch& launch) {
  std::vector<Edge> before = dependencies(/*of_kernel=*/true);
  const bool is_programmatic = module::allows_early_start(launch);
  for (Edge& edge : before) {
    if (is_programmatic && edge.node->work.type() == CU_GRAPH_NODE_TYPE_KERNEL) {
      edge.data = {CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    }
  }
  advance_to(add_node(graph_at(graph), before, {launch, context}));
}

void GraphSink::add(const ContextPointer& context, const CUDA_MEMCPY3D& copy) {
  append({copy, context}, copy.WidthInBytes == 0 || copy.Height == 0 || copy.Depth == 0);
}

void GraphSink::add(const ContextPointer& context, const CUDA_MEMSET_NODE_PARAMS& fill) {
  append({fill, context}, fill.width == 0 || fill.height == 0);
}

void GraphSink::add(const ContextPointer& context, const CUDA_HOST_NODE_PARAMS& call) { append({call, context}); }

void GraphSink::add(const ContextPointer& context, std::span<const CUstreamBatchMemOpParams> operations) {
  append({Batch{{operations.begin(), operations.end()}}, context});
}

void GraphSink::add(const ContextPointer& context, ExternalEventRecord record) {
  append({EventRecord{{record.event, Events::at(record.event).object}}, context});
}

void GraphSink::add(const ContextPointer& context, ExternalEventWait wait) {
  append({EventWait{{wait.event, Events::at(wait.event).object}}, context});
}

CUdeviceptr GraphSink::add_allocation(std::size_t bytes, CUmemLocation location) {
  CUDA_MEM_ALLOC_NODE_PARAMS_v2 params{.poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location},
                                       .bytesize = bytes};
  advance_to(add_allocation_node(graph_at(graph), dependencies(), params));
  return params.dptr;
}

void GraphSink::add_free(CUdeviceptr address) { advance_to(add_free_node(graph_at(graph), dependencies(), address)); }

std::unique_ptr<CaptureSink> GraphSink::fork() const { return std::make_unique<GraphSink>(*this); }

void GraphSink::join(const CaptureSink& other) { merge(frontier, static_cast<const GraphSink&>(other).frontier); }

}  // namespace twinwarp::driver::graph
