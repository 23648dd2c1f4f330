// Changing an executable graph. Launches that have been submitted are not affected.
#include <tuple>

#include "frontends/cuda/driver/graph/exec.h"

namespace twinwarp::driver::graph {
namespace {

using UpdateResult = CUgraphExecUpdateResultInfo;
using MatchedSteps = std::vector<std::pair<Step*, const Node*>>;

bool is_row(const CUDA_MEMCPY3D& copy) { return copy.Height == 1 && copy.Depth == 1; }

auto geometry_of(const CUDA_MEMCPY3D& c) {
  return std::tie(c.srcXInBytes, c.srcY, c.srcZ, c.srcPitch, c.dstXInBytes, c.dstY, c.dstZ, c.dstPitch, c.WidthInBytes,
                  c.Height, c.Depth);
}

std::uintptr_t start_of(CUmemorytype type, const void* host, CUdeviceptr device, CUarray array) {
  return type == CU_MEMORYTYPE_HOST ? address_of(host) : type == CU_MEMORYTYPE_ARRAY ? address_of(array) : device;
}

auto ends_of(const CUDA_MEMCPY3D& c) {
  return std::pair(start_of(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray),
                   start_of(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray));
}

// A GPU encodes a node's commands at instantiation, and accepts only the updates that fit that encoding.
bool can_update(const CUDA_MEMCPY3D& old, const CUDA_MEMCPY3D& next) {
  if (old.srcMemoryType != next.srcMemoryType || old.dstMemoryType != next.dstMemoryType) return false;
  return (is_row(old) && is_row(next)) || (geometry_of(old) == geometry_of(next) && ends_of(old) == ends_of(next));
}

bool can_update(const CUDA_MEMSET_NODE_PARAMS& old, const CUDA_MEMSET_NODE_PARAMS& next) {
  return old.height == next.height && (old.height == 1 || std::tie(old.pitch, old.width, old.elementSize) ==
                                                              std::tie(next.pitch, next.width, next.elementSize));
}

bool can_update(const Conditional& old, const Conditional& next) {
  return old.type == next.type && old.bodies.size() == next.bodies.size();
}

bool can_update(const auto&, const auto&) { return true; }

CUgraphExecUpdateResult check_update(const Work& old, const Work& next) {
  if (old.type() != next.type()) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
  const bool changes_context = old.context && next.context && old.context->lock() != next.context->lock();
  if (const auto* launch = std::get_if<Launch>(&old.detail)) {
    if (changes_context) return CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE;
    const bool is_alike = launch->config.cooperative == std::get<Launch>(next.detail).config.cooperative;
    return is_alike ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
  }
  const bool fits = std::visit(
      [&]<typename Detail>(const Detail& detail) { return can_update(detail, std::get<Detail>(next.detail)); },
      old.detail);
  return fits && !changes_context ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
}

// Matches nodes as NVIDIA's driver does: leaf nodes in order, then each pair's dependencies in edge order.
UpdateResult match_nodes(Plan& plan, const Graph& graph, MatchedSteps& all) {
  constexpr auto kOtherShape = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
  if (plan.steps.size() != graph.nodes.size()) return {kOtherShape};
  std::vector<Step*> exits;
  for (Step& step : plan.steps) {
    if (step.is_exit) exits.push_back(&step);
  }
  MatchedSteps pairs;
  for (const Node& node : graph.nodes) {
    if (!node.after.empty()) continue;
    if (pairs.size() == exits.size()) return {kOtherShape, node.handle};
    pairs.emplace_back(exits[pairs.size()], &node);
  }
  if (pairs.size() != exits.size()) return {kOtherShape};

  std::unordered_map<const Node*, const Step*> step_of;
  std::vector<bool> is_paired(plan.steps.size());
  for (std::size_t next = 0; next < pairs.size(); ++next) {
    const auto [step, node] = pairs[next];
    if (step->before.size() != node->before.size()) return {kOtherShape, node->handle};
    for (std::size_t i = 0; i < step->before.size(); ++i) {
      Step* const earlier_step = &plan.steps[step->before[i]];
      const Node* const earlier = node->before[i].node;
      const auto [known, is_new] = step_of.try_emplace(earlier, earlier_step);
      if (is_new ? is_paired[step->before[i]] : known->second != earlier_step) {
        return {kOtherShape, node->handle, earlier->handle};
      }
      is_paired[step->before[i]] = true;
      if (is_new) pairs.emplace_back(earlier_step, earlier);
    }
    if (const auto result = check_update(step->work, node->work)) return {result, node->handle};
    for (std::size_t i = 0; i < step->inner.size(); ++i) {
      if (const UpdateResult inner = match_nodes(step->inner[i], *node->inner[i], all); inner.result != 0) return inner;
    }
  }
  all.insert(all.end(), pairs.begin(), pairs.end());
  return {};
}

void assign(Step& step, Work work) {
  step.work = std::move(work);
  note_pageable_ends(step);
}

// Changes nothing unless the whole graph can be updated.
UpdateResult update(Exec& exec, Plan& plan, const Graph& graph) {
  MatchedSteps pairs;
  const UpdateResult result = match_nodes(plan, graph, pairs);
  if (result.result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return result;
  for (const auto& [step, node] : pairs) {
    assign(*step, node->work);
    note_programmatic_edges(*step, *node);
  }
  if (&plan == &exec.plan) {
    exec.release_user_objects();
    std::erase_if(exec.conditions, [&](const auto& known) { return !graph.conditions.contains(known.first); });
  }
  if (graph.has_memory_nodes) exec.list_block_uses();
  exec.take_resources(graph);
  return result;
}

template <typename Body>
CUresult with_step(CUgraphExec handle, CUgraphNode node, Body body) {
  return with_graphs([&] {
    const auto exec = Execs::at(handle);
    const std::lock_guard lock(exec->mutex);
    const auto found = exec->steps.find(node);
    require(found != exec->steps.end());
    body(*exec, *found->second);
  });
}

bool& enabled_flag_of(Step& step) {
  require(step.work.type() <= CU_GRAPH_NODE_TYPE_MEMSET);
  return step.is_enabled;
}

}  // namespace
}  // namespace twinwarp::driver::graph

using namespace twinwarp::driver;
using namespace twinwarp::driver::graph;

CUresult cuGraphExecUpdate(CUgraphExec handle, CUgraph graph_handle, CUgraphExecUpdateResultInfo* info) {
  return with_graphs([&] {
    const auto exec = Execs::at(handle);
    Graph& graph = graph_at(graph_handle);
    const std::lock_guard lock(exec->mutex);
    const bool is_taken = graph.is_unique() && !graph.instance.expired() && graph.instance.lock() != exec->instance;
    const UpdateResult result =
        is_taken ? UpdateResult{CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED} : update(*exec, exec->plan, graph);
    if (info != nullptr) *info = result;
    require(result.result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    graph.instance = exec->instance = std::make_shared<char>();
  });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec handle, CUgraphNode node, CUgraphNodeParams* params) {
  return with_step(handle, node, [&](Exec& exec, Step& step) {
    require(out(params).type == step.work.type());
    if (params->type == CU_GRAPH_NODE_TYPE_GRAPH) {
      const UpdateResult result = update(exec, step.inner.front(), graph_at(params->graph.graph));
      require(result.result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    } else {
      Work work = work_of(*params, &step.work);
      require(check_update(step.work, work) == CU_GRAPH_EXEC_UPDATE_SUCCESS);
      assign(step, std::move(work));
    }
  });
}

CUresult cuGraphNodeSetEnabled(CUgraphExec exec, CUgraphNode node, unsigned enabled) {
  return with_step(exec, node, [&](Exec&, Step& step) { enabled_flag_of(step) = enabled != 0; });
}

CUresult cuGraphNodeGetEnabled(CUgraphExec exec, CUgraphNode node, unsigned* enabled) {
  return with_step(exec, node, [&](Exec&, Step& step) { out(enabled) = enabled_flag_of(step) ? 1 : 0; });
}
