// Turns the work of a capturing stream into graph nodes.
#pragma once

#include <vector>

#include "frontends/cuda/driver/graph/graph.h"
#include "frontends/cuda/driver/state/capture_sink.h"

namespace twinwarp::driver::graph {

// The nodes that the next captured node will depend on, with the data of each edge.
struct Frontier {
  std::vector<CUgraphNode> nodes;
  std::vector<CUgraphEdgeData> data;
};

// Adds the nodes of `more` that `frontier` lacks.
void merge(Frontier& frontier, const Frontier& more);

class GraphSink final : public CaptureSink {
 public:
  GraphSink(CUgraph graph, bool owns_graph, Frontier frontier)
      : graph(graph), owns_graph(owns_graph), frontier(std::move(frontier)) {}

  void add(const ContextPointer& context, const Launch& launch) override;
  void add(const ContextPointer& context, const CUDA_MEMCPY3D& copy) override;
  void add(const ContextPointer& context, const CUDA_MEMSET_NODE_PARAMS& fill) override;
  void add(const ContextPointer& context, const CUDA_HOST_NODE_PARAMS& call) override;
  void add(const ContextPointer& context, std::span<const CUstreamBatchMemOpParams> operations) override;
  void add(const ContextPointer& context, ExternalEventRecord record) override;
  void add(const ContextPointer& context, ExternalEventWait wait) override;
  CUdeviceptr add_allocation(std::size_t bytes, CUmemLocation location) override;
  void add_free(CUdeviceptr address) override;
  std::unique_ptr<CaptureSink> fork() const override;
  void join(const CaptureSink& other) override;

  const CUgraph graph;
  const bool owns_graph;  // False after cuStreamBeginCaptureToGraph.
  Frontier frontier;

 private:
  // Validates the frontier, whose nodes the program may have destroyed.
  std::vector<Edge> dependencies(bool of_kernel = false) const;
  void advance_to(const Node& node);
  void append(Work work, bool is_empty = false);
};

// The stream must be capturing.
inline GraphSink& sink_of(const StreamObject& stream) { return static_cast<GraphSink&>(*stream.sink); }

}  // namespace twinwarp::driver::graph
