// A graph made ready to launch. Its steps are dealt out to lanes, which are streams, with events between them.
#pragma once

#include "frontends/driver/graph/memory_nodes.h"

namespace twinwarp::driver {

struct Plan;

struct Step {
  CUgraphNode node;
  Work work;
  std::vector<Plan> inner;
  std::vector<std::size_t> before{};  // As the node's edges were.
  bool is_exit = false;
  bool is_enabled = true;

  std::size_t lane = 0;
  std::vector<std::size_t> awaited{};  // Steps on other lanes.
  std::optional<Event> done{};         // If another lane waits for it.

  bool reads_pageable = false, writes_pageable = false;
  std::vector<std::byte> source{};  // What it is to copy from pageable memory.
};

struct Lane {
  std::weak_ptr<Context> context;
  std::optional<Stream> stream{};  // The first lane is the stream that the plan is launched on.
  std::optional<Event> end{};
};

struct Plan {
  std::vector<Step> steps;         // As the graph's nodes are.
  std::vector<std::size_t> order;  // Each step comes after all that it depends on.
  std::vector<Lane> lanes;
  std::optional<Event> start;            // If there are several lanes.
  std::optional<Stream> private_stream;  // For a conditional's body.
};

// Why a graph cannot be instantiated.
struct Unfit : std::exception {
  explicit Unfit(CUgraphInstantiateResult result, CUgraphNode node = nullptr) : result(result), node(node) {}
  CUgraphInstantiateResult result;
  CUgraphNode node;
};

// For launches on streams of `home`. It may throw Unfit.
Plan make_plan(const Graph& graph, const std::shared_ptr<Context>& home, bool is_body = false);

// What work that has been submitted still reads.
using Keep = std::vector<std::shared_ptr<void>>;

// Submits the steps, and does not wait for them.
void submit(const Plan& plan, const Stream& stream, Keep& keep);

// As on a GPU, pageable memory is read when a launch begins, before any node runs, and written before it returns.
void note_pageable_ends(Step& step);
void read_pageable_source(Step& step);
void submit_copy(Context& context, const Stream& stream, const Step& step);

}  // namespace twinwarp::driver
