#include "frontends/cuda/driver/module/task_launch.h"

#include <cstring>

#include "core/raw/host_task.h"
#include "frontends/cuda/driver/module/jit_options.h"
#include "frontends/cuda/driver/module/launch.h"
#include "frontends/cuda/driver/module/module.h"
#include "frontends/cuda/driver/state/python_stack.h"
#include "frontends/cuda/driver/state/stream_capture.h"
#include "frontends/cuda/shim/host_tasks.h"
#include "frontends/cuda/shim/trial.h"

namespace twinwarp::driver::module {
namespace {

constexpr char kTaskSymbol[] = "twinwarp_library_call";
constexpr char kTaskPtx[] =
    ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry twinwarp_library_call(.param .u64 task) { ret; }\n";

struct TaskKernel {
  explicit TaskKernel(Context& context)
      : function(function_in(
            Modules::add(context, read_image(kTaskPtx, JitOptions(0, nullptr, nullptr)), context.device, false),
            kTaskSymbol)) {}
  CUfunction function;
};

// A task is known by its number for as long as a graph holds it.
struct CapturedTask {
  explicit CapturedTask(std::shared_ptr<const backend::HostTask> task) : task(std::move(task)) {}
  CapturedTask(const CapturedTask&) = delete;
  ~CapturedTask() { all().remove(number); }

  // Never destroyed: a program's static destructors still call CUDA.
  static Handles<std::uintptr_t, std::weak_ptr<CapturedTask>, CUDA_ERROR_INVALID_VALUE>& all() {
    static auto& table = *new Handles<std::uintptr_t, std::weak_ptr<CapturedTask>, CUDA_ERROR_INVALID_VALUE>;
    return table;
  }

  const std::shared_ptr<const backend::HostTask> task;
  std::uintptr_t number = next_handle();
};

Launch launch_of(Context& context, const std::shared_ptr<const backend::HostTask>& task) {
  const auto captured = std::make_shared<CapturedTask>(task);
  CapturedTask::all().add_as(captured->number, captured);
  void* parameters[] = {&captured->number};
  return prepare_launch(context, context.part<TaskKernel>().function, {1, 1, 1, 1, 1, 1}, parameters, nullptr);
}

}  // namespace

std::shared_ptr<const backend::HostTask> task_of(const Launch& launch) {
  std::uintptr_t number = 0;
  if (launch.kernel.info().symbol != kTaskSymbol || launch.parameters.size() != sizeof number) return nullptr;
  std::memcpy(&number, launch.parameters.data(), sizeof number);
  const std::shared_ptr<CapturedTask> captured = CapturedTask::all().at(number)->lock();
  require(captured != nullptr);
  return {captured, captured->task.get()};
}

bool try_capture_task(const FoundStream& stream, const std::shared_ptr<const backend::HostTask>& task) {
  return with_capture_sink(stream,
                           [&](CaptureSink& sink) { sink.add(stream.context, launch_of(*stream.context, task)); });
}

}  // namespace twinwarp::driver::module

using namespace twinwarp::driver;
using namespace twinwarp::driver::module;

CUresult twinwarp_submit_task(CUstream handle, const std::shared_ptr<const twinwarp::backend::HostTask>& task) {
  return guarded([&] {
    const FoundStream stream = stream_of(handle);
    twinwarp::shim::Trial& trial = *twinwarp_trial();
    if (trial.runs_libraries ? trial.skip_after_others() : trial.skip()) return;
    if (try_capture_task(stream, task)) return;
    const auto python_stack = note_python_stack(stream);
    twinwarp::internal::raw::run_task(stream->stream, task);
    if (waits_for_launches()) stream->stream.synchronize();
  });
}
