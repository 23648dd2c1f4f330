// A launch: each step becomes plain work on its lane.
#include <thread>

#include "core/raw/raw.h"
#include "frontends/driver/callback.h"
#include "frontends/driver/graph/plan.h"
#include "frontends/driver/memory/work.h"

namespace twinwarp::driver {
namespace {

constexpr char kTrap[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry failed_graph_body() { trap; }\n";

struct Trap {
  explicit Trap(Context& context) : kernel(internal::load_image(context.device, kTrap).kernel("failed_graph_body")) {}
  Kernel kernel;
};

// Set on the threads that run a conditional's bodies, and which may therefore wait.
thread_local bool is_deciding = false;

void run_bodies(const Step& step) {
  const auto& [handle, type, graphs] = std::get<Conditional>(step.work.detail);
  const auto value = [&] { return *reinterpret_cast<const volatile unsigned*>(handle); };
  const auto run = [&](std::size_t index) {
    if (index >= step.inner.size()) return;
    Keep nothing;
    submit(step.inner[index], *step.inner[index].private_stream, nothing);
    step.inner[index].private_stream->synchronize();
  };
  if (type == CU_GRAPH_COND_TYPE_IF) run(value() != 0 ? 0 : 1);
  if (type == CU_GRAPH_COND_TYPE_SWITCH) run(value());
  while (type == CU_GRAPH_COND_TYPE_WHILE && value() != 0) run(0);
}

// No call of the program's is there to take a failure, so it becomes the device's fault.
void decide(const Step& step) {
  is_deciding = true;
  if (guarded([&] { run_bodies(step); }) == CUDA_SUCCESS) return;
  guarded([&] {
    const auto context = alive(*step.work.context);
    const Stream& stream = *step.inner.front().private_stream;
    internal::launch_packed(context->part<Trap>().kernel, stream, {}, {});
    stream.synchronize();
  });
}

// A host call holds the lane while another thread, which may use the device, runs the bodies.
void submit_conditional(const Stream& stream, const Step& step, Keep& keep) {
  if (is_deciding) {
    stream.synchronize();
    return run_bodies(step);
  }
  const auto as_launched = std::make_shared<Step>(step);
  keep.push_back(as_launched);
  stream.call_host([kept = std::weak_ptr(as_launched)] {
    if (const auto step = kept.lock()) std::thread(decide, std::cref(*step)).join();
  });
}

void submit_step(const Step& step, const Stream& stream, Keep& keep) {
  const auto context = [&] { return alive(*step.work.context); };
  std::visit(Overloaded{
                 [&](const Launch& launch) { run(stream, launch); },
                 [&](const CUDA_MEMCPY3D&) { submit_copy(*context(), stream, step); },
                 [&](const CUDA_MEMSET_NODE_PARAMS& fill) { run(*context(), stream, fill); },
                 [&](const CUDA_HOST_NODE_PARAMS& call) { call_host(stream, call.fn, call.userData); },
                 [&](const Child&) { submit(step.inner.front(), stream, keep); },
                 [&](const EventWait& wait) { stream.wait(wait.object->event); },
                 [&](const EventRecord& record) { record.object->record(stream); },
                 [&](const Batch& batch) { run(*context(), stream, batch.operations); },
                 [&](const Conditional&) { submit_conditional(stream, step, keep); },
                 [](const Empty&) {},
                 [](const Allocate&) {},
                 [](const Free&) {},
             },
             step.work.detail);
}

}  // namespace

void submit(const Plan& plan, const Stream& stream, Keep& keep) {
  const auto side_lanes = std::span(plan.lanes).subspan(1);
  if (plan.start) stream.record(*plan.start);
  for (const Lane& lane : side_lanes) lane.stream->wait(*plan.start);
  for (const std::size_t index : plan.order) {
    const Step& step = plan.steps[index];
    const Stream& lane = step.lane == 0 ? stream : *plan.lanes[step.lane].stream;
    for (const std::size_t earlier : step.awaited) lane.wait(*plan.steps[earlier].done);
    if (step.is_enabled) submit_step(step, lane, keep);
    if (step.done) lane.record(*step.done);
  }
  for (const Lane& lane : side_lanes) {
    lane.stream->record(*lane.end);
    stream.wait(*lane.end);
  }
}

}  // namespace twinwarp::driver
