// An instantiated graph: each node becomes a step on a stream, and events order the steps of different streams.
#pragma once

#include "frontends/cuda/driver/graph/memory_nodes.h"

namespace twinwarp::driver::graph {

struct Plan;

struct Step {
  CUgraphNode node;
  Work work;
  std::vector<Plan> inner;
  std::vector<std::size_t> before{};        // Dependencies, in the order of the node's edges.
  std::vector<std::size_t> programmatic{};  // Those of them whose edge is programmatic.
  bool is_exit = false;
  bool is_enabled = true;

  std::size_t stream = 0;                 // An index into Plan::streams.
  std::optional<std::size_t> previous{};  // The step ahead of it in that stream.
  std::vector<std::size_t> awaited{};     // Dependencies on other streams.
  std::optional<Event> done{};            // Set if another stream waits for this step.

  bool reads_pageable = false, writes_pageable = false;
  std::vector<std::byte> source{};  // A copy's pageable source, staged at launch.
};

struct PlanStream {
  std::weak_ptr<Context> context;
  std::optional<Stream> stream{};  // Empty for the first, which is the launch's own stream.
  std::optional<Event> end{};
};

struct Plan {
  std::vector<Step> steps;         // In the order of the graph's nodes.
  std::vector<std::size_t> order;  // Topological.
  std::vector<PlanStream> streams;
  std::optional<Event> start;            // If there are several streams.
  std::optional<Stream> private_stream;  // For a conditional's body.
};

// Why a graph cannot be instantiated.
struct InstantiationError : std::exception {
  explicit InstantiationError(CUgraphInstantiateResult result, CUgraphNode node = nullptr)
      : result(result), node(node) {}
  CUgraphInstantiateResult result;
  CUgraphNode node;
};

// Plans launches on the streams of `home`. Throws InstantiationError.
Plan make_plan(const Graph& graph, const std::shared_ptr<Context>& home, bool is_body = false);

// `step.before` must match the node's edges.
void note_programmatic_edges(Step& step, const Node& node);

// Data that submitted work still reads.
using KeepAlive = std::vector<std::shared_ptr<void>>;

// Submits the steps, and does not wait for them.
void submit(const Plan& plan, const Stream& stream, KeepAlive& keep);

// As on a GPU, pageable memory is read when a launch begins, before any node runs, and written before it returns.
void note_pageable_ends(Step& step);
void read_pageable_source(Step& step);
void submit_copy(Context& context, const Stream& stream, const Step& step);

}  // namespace twinwarp::driver::graph
