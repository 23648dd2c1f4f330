// A graph launch: each step becomes ordinary work on its stream.
#include <algorithm>
#include <thread>

#include "core/raw/checks.h"
#include "core/raw/raw.h"
#include "frontends/cuda/driver/graph/plan.h"
#include "frontends/cuda/driver/memory/work.h"
#include "frontends/cuda/driver/state/host_function.h"

namespace twinwarp::driver::graph {
namespace {

constexpr char kTrap[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry failed_graph_body() { trap; }\n";

struct Trap {
  explicit Trap(Context& context)
      : kernel(internal::raw::load_image(context.device, kTrap).kernel("failed_graph_body")) {}
  Kernel kernel;
};

// Set on a thread that runs a conditional node's bodies, which is allowed to block.
thread_local bool runs_conditional_body = false;

void run_bodies(const Step& step) {
  const auto& [handle, type, graphs] = std::get<Conditional>(step.work.detail);
  const auto value = [&] { return *reinterpret_cast<const volatile unsigned*>(handle); };
  const auto run = [&](std::size_t index) {
    if (index >= step.inner.size()) return;
    KeepAlive nothing;
    submit(step.inner[index], *step.inner[index].private_stream, nothing);
    step.inner[index].private_stream->synchronize();
  };
  if (type == CU_GRAPH_COND_TYPE_IF) run(value() != 0 ? 0 : 1);
  if (type == CU_GRAPH_COND_TYPE_SWITCH) run(value());
  while (type == CU_GRAPH_COND_TYPE_WHILE && value() != 0) run(0);
}

// No API call is in progress to return a failure, so a failure becomes a kernel fault.
void run_conditional(const Step& step) {
  runs_conditional_body = true;
  if (guarded([&] { run_bodies(step); }) == CUDA_SUCCESS) return;
  guarded([&] {
    const auto context = alive(*step.work.context);
    const Stream& stream = *step.inner.front().private_stream;
    internal::raw::launch_packed(context->part<Trap>().kernel, stream, {}, {});
    stream.synchronize();
  });
}

// A host function blocks the stream while another thread, which may use the device, runs the bodies.
void submit_conditional(const Stream& stream, const Step& step, KeepAlive& keep) {
  if (runs_conditional_body) {
    stream.synchronize();
    return run_bodies(step);
  }
  const auto as_launched = std::make_shared<Step>(step);
  keep.push_back(as_launched);
  stream.call_host([kept = std::weak_ptr(as_launched)] {
    if (const auto step = kept.lock()) std::thread(run_conditional, std::cref(*step)).join();
  });
}

// Only the stream's order stands for a dependency in the same stream, so a full one among them keeps that order.
bool may_start_early(const Plan& plan, const Step& step) {
  const auto is_programmatic = [&](std::size_t earlier) { return std::ranges::count(step.programmatic, earlier) != 0; };
  if (!step.previous || !is_programmatic(*step.previous) || !plan.steps[*step.previous].is_enabled) return false;
  return std::ranges::all_of(step.before, [&](std::size_t earlier) {
    return plan.steps[earlier].stream != step.stream || is_programmatic(earlier);
  });
}

void submit_step(const Plan& plan, const Step& step, const Stream& stream, KeepAlive& keep) {
  const auto context = [&] { return alive(*step.work.context); };
  std::visit(Overloaded{
                 [&](const Launch& launch) { module::run(stream, launch, may_start_early(plan, step)); },
                 [&](const CUDA_MEMCPY3D&) { submit_copy(*context(), stream, step); },
                 [&](const CUDA_MEMSET_NODE_PARAMS& fill) { memory::run(*context(), stream, fill); },
                 [&](const CUDA_HOST_NODE_PARAMS& call) { call_host(stream, call.fn, call.userData); },
                 [&](const Child&) { submit(step.inner.front(), stream, keep); },
                 [&](const EventWait& wait) { stream.wait(wait.object->event); },
                 [&](const EventRecord& record) { record.object->record(stream); },
                 [&](const Batch& batch) { memory::run(*context(), stream, batch.operations); },
                 [&](const Conditional&) { submit_conditional(stream, step, keep); },
                 [](const Empty&) {},
                 [&](const Allocate& node) { internal::raw::allocate_in_order(stream, node.block->memory.address()); },
                 [&](const Free& node) { internal::raw::retire_checked(stream, node.block->memory.address()); },
             },
             step.work.detail);
}

}  // namespace

void submit(const Plan& plan, const Stream& stream, KeepAlive& keep) {
  const auto side_streams = std::span(plan.streams).subspan(1);
  if (plan.start) stream.record(*plan.start);
  for (const PlanStream& branch : side_streams) branch.stream->wait(*plan.start);
  for (const std::size_t index : plan.order) {
    const Step& step = plan.steps[index];
    const Stream& branch = step.stream == 0 ? stream : *plan.streams[step.stream].stream;
    for (const std::size_t earlier : step.awaited) branch.wait(*plan.steps[earlier].done);
    if (step.is_enabled) submit_step(plan, step, branch, keep);
    if (step.done) branch.record(*step.done);
  }
  for (const PlanStream& branch : side_streams) {
    branch.stream->record(*branch.end);
    stream.wait(*branch.end);
  }
}

}  // namespace twinwarp::driver::graph
