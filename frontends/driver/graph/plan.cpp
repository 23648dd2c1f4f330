#include "frontends/driver/graph/plan.h"

#include <algorithm>
#include <queue>

namespace twinwarp::driver {
namespace {

// As many queues as a GPU has at most. Wider graphs share lanes.
constexpr std::size_t kMaxLanes = 32;

bool fits_in_body(const Step& step) {
  constexpr CUgraphNodeType kTypes[] = {CU_GRAPH_NODE_TYPE_KERNEL, CU_GRAPH_NODE_TYPE_MEMCPY,
                                        CU_GRAPH_NODE_TYPE_MEMSET, CU_GRAPH_NODE_TYPE_GRAPH,
                                        CU_GRAPH_NODE_TYPE_EMPTY,  CU_GRAPH_NODE_TYPE_CONDITIONAL};
  return std::ranges::count(kTypes, step.work.type()) != 0 && !step.reads_pageable && !step.writes_pageable;
}

// Of the steps that are ready, the one that was made first goes first.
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
    if (missing[i] != 0) throw Unfit(CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE, steps[i].node);
  }
  return order;
}

class Dealer {
 public:
  Dealer(Plan& plan, const std::shared_ptr<Context>& home) : plan_(plan), home_(home), turn_of_(plan.steps.size()) {
    plan.lanes.push_back({home});
  }

  void deal(std::size_t index) {
    Step& step = plan_.steps[index];
    step.lane = lane_for(step);
    last_turn_[step.lane] = turn_of_[index] = ++turns_;
    // Only the latest step of each other lane needs a wait.
    std::map<std::size_t, std::size_t> latest;
    for (const std::size_t earlier : step.before) {
      std::size_t& known = latest.try_emplace(plan_.steps[earlier].lane, earlier).first->second;
      if (turn_of_[earlier] > turn_of_[known]) known = earlier;
    }
    latest.erase(step.lane);
    for (const auto& [lane, earlier] : latest) {
      step.awaited.push_back(earlier);
      std::optional<Event>& done = plan_.steps[earlier].done;
      if (!done) done = alive(plan_.lanes[lane].context)->device.create_event();
    }
  }

 private:
  // A lane that has just run a step that this one needs anyway, or else a new one, or else the longest unused.
  std::size_t lane_for(const Step& step) {
    const auto context = step.work.context ? alive(*step.work.context) : home_;
    const auto fits = [&](std::size_t lane) { return plan_.lanes[lane].context.lock() == context; };
    for (const std::size_t earlier : step.before) {
      const std::size_t lane = plan_.steps[earlier].lane;
      if (last_turn_[lane] == turn_of_[earlier] && fits(lane)) return lane;
    }
    std::optional<std::size_t> oldest;
    for (std::size_t lane = 0; lane < plan_.lanes.size(); ++lane) {
      if (fits(lane) && (!oldest || last_turn_[lane] < last_turn_[*oldest])) oldest = lane;
    }
    if (oldest && (last_turn_[*oldest] == 0 || plan_.lanes.size() >= kMaxLanes)) return *oldest;
    const Device& device = context->device;
    plan_.lanes.push_back({context, device.create_stream(StreamKind::kNonBlocking), device.create_event()});
    last_turn_.push_back(0);
    return plan_.lanes.size() - 1;
  }

  Plan& plan_;
  std::shared_ptr<Context> home_;
  std::size_t turns_ = 0;
  std::vector<std::size_t> turn_of_;          // By step.
  std::vector<std::size_t> last_turn_ = {0};  // By lane.
};

}  // namespace

Plan make_plan(const Graph& graph, const std::shared_ptr<Context>& home, bool is_body) {
  for (const auto& [handle, condition] : graph.conditions) {
    if (!condition.is_used) throw Unfit(CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED);
  }
  Plan plan;
  plan.steps.reserve(graph.nodes.size());
  std::unordered_map<const Node*, std::size_t> index_of;
  for (const Node& node : graph.nodes) index_of.emplace(&node, index_of.size());
  for (const Node& node : graph.nodes) {
    Step& step = plan.steps.emplace_back(node.handle, node.work);
    step.is_exit = node.after.empty();
    for (const Edge& edge : node.before) step.before.push_back(index_of[edge.node]);
    note_pageable_ends(step);
    if (is_body && !fits_in_body(step)) throw Unfit(CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED, node.handle);
    const bool is_conditional = node.work.type() == CU_GRAPH_NODE_TYPE_CONDITIONAL;
    for (const auto& inner : node.inner) {
      const auto context = is_conditional ? alive(*node.work.context) : home;
      step.inner.push_back(make_plan(*inner, context, is_body || is_conditional));
      if (is_conditional) step.inner.back().private_stream = context->device.create_stream(StreamKind::kNonBlocking);
    }
  }
  plan.order = order_of(plan.steps);
  Dealer dealer(plan, home);
  for (const std::size_t index : plan.order) dealer.deal(index);
  if (plan.lanes.size() > 1) plan.start = home->device.create_event();
  return plan;
}

}  // namespace twinwarp::driver
