// Instantiating a graph, and launching it.
#include "frontends/cuda/driver/graph/exec.h"

#include "core/raw/checks.h"
#include "core/raw/raw.h"
#include "frontends/cuda/driver/state/host_function.h"
#include "frontends/cuda/driver/state/python_stack.h"
#include "frontends/cuda/driver/state/stream_capture.h"

namespace twinwarp::driver::graph {
namespace {

// Visits the steps in launch order.
template <typename Visit>
void for_each_step(Plan& plan, const Visit& visit) {
  for (const std::size_t index : plan.order) {
    visit(plan.steps[index]);
    for (Plan& inner : plan.steps[index].inner) for_each_step(inner, visit);
  }
}

std::shared_ptr<Context> home_of(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (node.work.context) return alive(*node.work.context);
  }
  return current_context();
}

CUgraphExec instantiate(Graph& graph, cuuint64_t flags) {
  constexpr cuuint64_t kFreesFirst = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
  constexpr cuuint64_t kOnDevice = CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
  constexpr cuuint64_t kHints = CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD | CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
  require((flags & ~kHints) <= kFreesFirst || (flags & ~kHints) == kOnDevice);
  if ((flags & kOnDevice) != 0) refuse("device graph launch");
  forbid_unsafe_call_in_capture();
  require(!graph.is_unique() || graph.instance.expired(), CUDA_ERROR_NOT_SUPPORTED);
  const auto home = home_of(graph);
  require_no_fault(*home);
  const CUgraphExec handle = Execs::add(*home, home, make_plan(graph, home), flags & ~kHints);
  const auto exec = Execs::at(handle);
  exec->take_resources(graph);
  graph.instance = exec->instance;
  return handle;
}

void launch(Exec& exec, const Stream& stream, std::span<const Address> auto_freed) {
  if (!exec.kept.empty() && exec.done.reached()) exec.kept.clear();
  for_each_step(exec.plan, read_pageable_source);
  stream.wait(exec.done);
  for (const Address start : auto_freed) internal::raw::retire_checked(stream, start);
  for (const auto& [address, condition] : exec.conditions) {
    if (condition.start) internal::raw::fill(stream, address, std::as_bytes(std::span(&*condition.start, 1)), 1);
  }
  submit(exec.plan, stream, exec.kept);
  stream.record(exec.done);
}

}  // namespace

Exec::Exec(const std::shared_ptr<Context>& home, Plan made, cuuint64_t flags)
    : flags(flags),
      plan(std::move(made)),
      own_stream(home->device.create_stream(StreamKind::kNonBlocking)),
      done(home->device.create_event()) {
  for_each_step(plan, [&](Step& step) { steps.emplace(step.node, &step); });
  list_block_uses();
}

Exec::~Exec() {
  guarded([&] {
    if (!kept.empty()) done.synchronize();
    release_user_objects();
  });
}

void Exec::take_resources(const Graph& graph) {
  for (const auto& [address, condition] : graph.conditions) conditions.insert_or_assign(address, condition);
  for (const auto& [handle, references] : graph.user_objects) user_objects.insert(references.object);
  for (const Node& node : graph.nodes) {
    for (const auto& inner : node.inner) take_resources(*inner);
  }
}

void Exec::release_user_objects() {
  const auto released = std::make_shared<decltype(user_objects)>(std::move(user_objects));
  user_objects.clear();
  if (released->empty() || done.reached()) return;
  own_stream.wait(done);
  own_stream.call_host([released] { released->clear(); });
}

void Exec::list_block_uses() {
  block_uses.clear();
  for_each_step(plan, [&](const Step& step) {
    if (const auto* allocate = std::get_if<Allocate>(&step.work.detail)) block_uses.push_back({allocate->block, true});
    if (const auto* free = std::get_if<Free>(&step.work.detail)) block_uses.push_back({free->block, false});
  });
}

}  // namespace twinwarp::driver::graph

using namespace twinwarp::driver;
using namespace twinwarp::driver::graph;

CUresult cuGraphInstantiateWithParams(CUgraphExec* exec, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* params) {
  return with_graphs([&] {
    out(params).result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    params->hErrNode_out = nullptr;
    require(exec != nullptr);
    try {
      *exec = instantiate(graph_at(graph), params->flags);
      params->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    } catch (const InstantiationError& error) {
      params->result_out = error.result;
      params->hErrNode_out = error.node;
      fail(CUDA_ERROR_INVALID_VALUE);
    }
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long flags) {
  if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) != 0) return CUDA_ERROR_INVALID_VALUE;
  CUDA_GRAPH_INSTANTIATE_PARAMS params{flags};
  return cuGraphInstantiateWithParams(exec, graph, &params);
}

CUresult cuGraphExecGetFlags(CUgraphExec exec, cuuint64_t* flags) {
  return guarded([&] { out(flags) = Execs::at(exec)->flags; });
}

CUresult cuGraphExecDestroy(CUgraphExec exec) {
  return guarded([&] {
    forbid_in_callback();
    Execs::remove(exec);
  });
}

// An instantiated graph is ready to launch, so there is nothing to upload.
CUresult cuGraphUpload(CUgraphExec exec, CUstream stream) {
  return guarded([&] {
    Execs::at(exec);
    forbid_capture(stream_of(stream));
  });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
  return guarded([&] {
    const auto exec = Execs::at(handle);
    const FoundStream stream = stream_of(stream_handle);
    forbid_capture(stream);
    const auto python_stack = note_python_stack(stream);
    auto graphs_lock = lock_graphs();
    const std::lock_guard lock(exec->mutex);
    const auto auto_freed =
        use_blocks(exec->block_uses, (exec->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0);
    graphs_lock.unlock();
    if (stream.context == exec.context) return launch(*exec, stream->stream, auto_freed);
    const twinwarp::Event before = stream.context->device.create_event();
    stream->stream.record(before);
    exec->own_stream.wait(before);
    launch(*exec, exec->own_stream, auto_freed);
    stream->stream.wait(exec->done);
  });
}
