#include "frontends/cuda/driver/graph/plan.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace twinwarp::driver::graph {
namespace {

// A GPU's maximum number of hardware work queues. Wider graphs share streams.
constexpr std::size_t kMaxStreams = 32;

bool fits_in_body(const Step& step) {
  constexpr CUgraphNodeType kTypes[] = {CU_GRAPH_NODE_TYPE_KERNEL, CU_GRAPH_NODE_TYPE_MEMCPY,
                                        CU_GRAPH_NODE_TYPE_MEMSET, CU_GRAPH_NODE_TYPE_GRAPH,
                                        CU_GRAPH_NODE_TYPE_EMPTY,  CU_GRAPH_NODE_TYPE_CONDITIONAL};
  return std::ranges::count(kTypes, step.work.type()) != 0 && !step.reads_pageable && !step.writes_pageable;
}

// A topological order, in which the earliest created of the ready steps goes first.
std::vector<std::size_t> order_of(const std::vector<Step>& steps) {
  std::vector<std::vector<std::size_t>> after(steps.size());
  std::vector<std::size_t> missing(steps.size()), order;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const std::size_t earlier : steps[i].before) after[earlier].push_back(i);
    missing[i] = steps[i].before.size();
    if (missing[i] == 0) ready.push(i);
  }
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const std::size_t later : after[order.back()]) {
      if (--missing[later] == 0) ready.push(later);
    }
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (missing[i] != 0) throw InstantiationError(CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE, steps[i].node);
  }
  return order;
}

class StreamAssigner {
 public:
  StreamAssigner(Plan& plan, const std::shared_ptr<Context>& home)
      : plan_(plan), home_(home), position_of_(plan.steps.size()) {
    plan.streams.push_back({home});
  }

  void assign(std::size_t index) {
    Step& step = plan_.steps[index];
    step.stream = choose_stream(step);
    step.previous = std::exchange(last_step_[step.stream], index);
    last_position_[step.stream] = position_of_[index] = ++assigned_;
    // Only the latest step of each other stream needs a wait.
    std::map<std::size_t, std::size_t> latest;
    for (const std::size_t earlier : step.before) {
      std::size_t& known = latest.try_emplace(plan_.steps[earlier].stream, earlier).first->second;
      if (position_of_[earlier] > position_of_[known]) known = earlier;
    }
    latest.erase(step.stream);
    for (const auto& [stream, earlier] : latest) {
      step.awaited.push_back(earlier);
      std::optional<Event>& done = plan_.steps[earlier].done;
      if (!done) done = alive(plan_.streams[stream].context)->device.create_event();
    }
  }

 private:
  // Prefers a stream whose last step is a dependency, then a new stream, then the least recently used one.
  std::size_t choose_stream(const Step& step) {
    const auto context = step.work.context ? alive(*step.work.context) : home_;
    const auto fits = [&](std::size_t stream) { return plan_.streams[stream].context.lock() == context; };
    for (const std::size_t earlier : step.before) {
      const std::size_t stream = plan_.steps[earlier].stream;
      if (last_position_[stream] == position_of_[earlier] && fits(stream)) return stream;
    }
    std::optional<std::size_t> oldest;
    for (std::size_t stream = 0; stream < plan_.streams.size(); ++stream) {
      if (fits(stream) && (!oldest || last_position_[stream] < last_position_[*oldest])) oldest = stream;
    }
    if (oldest && (last_position_[*oldest] == 0 || plan_.streams.size() >= kMaxStreams)) return *oldest;
    const Device& device = context->device;
    plan_.streams.push_back({context, device.create_stream(StreamKind::kNonBlocking), device.create_event()});
    last_position_.push_back(0);
    last_step_.emplace_back();
    return plan_.streams.size() - 1;
  }

  Plan& plan_;
  std::shared_ptr<Context> home_;
  std::size_t assigned_ = 0;
  std::vector<std::size_t> position_of_;                                // By step.
  std::vector<std::size_t> last_position_ = {0};                        // By stream.
  std::vector<std::optional<std::size_t>> last_step_ = {std::nullopt};  // By stream.
};

}  // namespace

void note_programmatic_edges(Step& step, const Node& node) {
  step.programmatic.clear();
  for (std::size_t i = 0; i < node.before.size(); ++i) {
    if (node.before[i].data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC) step.programmatic.push_back(step.before[i]);
  }
}

Plan make_plan(const Graph& graph, const std::shared_ptr<Context>& home, bool is_body) {
  for (const auto& [handle, condition] : graph.conditions) {
    if (!condition.is_used) throw InstantiationError(CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED);
  }
  Plan plan;
  plan.steps.reserve(graph.nodes.size());
  std::unordered_map<const Node*, std::size_t> index_of;
  for (const Node& node : graph.nodes) index_of.emplace(&node, index_of.size());
  for (const Node& node : graph.nodes) {
    Step& step = plan.steps.emplace_back(node.handle, node.work);
    step.is_exit = node.after.empty();
    for (const Edge& edge : node.before) step.before.push_back(index_of[edge.node]);
    note_programmatic_edges(step, node);
    note_pageable_ends(step);
    if (is_body && !fits_in_body(step))
      throw InstantiationError(CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED, node.handle);
    const bool is_conditional = node.work.type() == CU_GRAPH_NODE_TYPE_CONDITIONAL;
    for (const auto& inner : node.inner) {
      const auto context = is_conditional ? alive(*node.work.context) : home;
      step.inner.push_back(make_plan(*inner, context, is_body || is_conditional));
      if (is_conditional) step.inner.back().private_stream = context->device.create_stream(StreamKind::kNonBlocking);
    }
  }
  plan.order = order_of(plan.steps);
  StreamAssigner assigner(plan, home);
  for (const std::size_t index : plan.order) assigner.assign(index);
  if (plan.streams.size() > 1) plan.start = home->device.create_event();
  return plan;
}

}  // namespace twinwarp::driver::graph
