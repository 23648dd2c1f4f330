// What the modules in frontends/clients call, through ctypes.
#include <mutex>

#include "core/raw/checks.h"
#include "core/raw/expected_code.h"
#include "core/raw/host_task.h"
#include "core/report/refusals.h"
#include "core/tooling/environment.h"
#include "frontends/cuda/driver/module/task_launch.h"
#include "frontends/cuda/driver/state/python_stack.h"
#include "frontends/cuda/driver/state/stream_capture.h"
#include "frontends/cuda/shim/trial.h"

namespace twinwarp::driver::clients {

// driver.py has the same layout.
struct Operand {
  const char* name;
  CUdeviceptr start;
  std::size_t bytes;
  // The offsets of the runs of bytes that are accessed. Null if all are.
  const std::int64_t* runs;
  std::size_t run_count, run_bytes;
  std::byte* host;  // Set by the call.
  backend::MemoryUse::Kind kind;
};

// Returns whether it succeeded.
using Replay = bool(std::uint64_t number, const Operand* operands);

namespace {

class Operands {
 public:
  explicit Operands(std::span<const Operand> given) : all_(given.begin(), given.end()) {
    for (const Operand& operand : all_) {
      names_.emplace_back(operand.name);
      runs_.emplace_back(operand.runs, operand.runs + operand.run_count);
    }
  }

  void declare(backend::TaskContext& context) {
    for (std::size_t index = 0; index < all_.size(); ++index) {
      Operand& operand = all_[index];
      backend::MemoryUse use{operand.kind, names_[index], operand.start, operand.bytes};
      if (operand.runs != nullptr) {
        use.for_each_run = [&](const backend::MemoryUse::RunVisitor& visit) {
          for (const std::int64_t offset : runs_[index]) visit(offset, operand.run_bytes);
        };
      }
      operand.host = context.use(use);
    }
  }

  const Operand* data() const { return all_.data(); }

 private:
  std::vector<Operand> all_;
  std::vector<std::string> names_;
  std::vector<std::vector<std::int64_t>> runs_;
};

// The operators that no graph holds any more. The last holder may be a thread that must not wait for Python's lock.
struct Released {
  // Never destroyed: a program's static destructors still call CUDA.
  static Released& get() {
    static auto& one = *new Released;
    return one;
  }

  std::mutex mutex;
  std::vector<std::uint64_t> numbers;
};

std::shared_ptr<void> hold(std::uint64_t number) {
  return {nullptr, [number](void*) {
            const std::lock_guard lock(Released::get().mutex);
            Released::get().numbers.push_back(number);
          }};
}

std::shared_ptr<backend::HostTask> task_for(const char* name, const std::shared_ptr<Operands>& operands) {
  const auto task = std::make_shared<backend::HostTask>();
  task->name = name;
  task->run = [operands](backend::TaskContext& context) { operands->declare(context); };
  return task;
}

}  // namespace
}  // namespace twinwarp::driver::clients

using namespace twinwarp::driver;
using namespace twinwarp::driver::clients;

twinwarp::shim::Trial* twinwarp_trial() {
  static thread_local twinwarp::shim::Trial trial;
  return &trial;
}

// Waits for the stream's earlier work, and sets each operand's `host`. The caller then computes on that memory.
TWINWARP_EXPORT CUresult twinwarp_await_operands(CUstream handle, const char* name, Operand* given, std::size_t count) {
  return guarded([&] {
    const FoundStream stream = stream_of(handle);
    forbid_capture(stream);
    const auto python_stack = note_python_stack(stream);
    const auto operands = std::make_shared<Operands>(std::span(given, count));
    const auto task = task_for(name, operands);
    task->on_submitter = [&] { std::copy_n(operands->data(), count, given); };
    twinwarp::internal::raw::run_task(stream->stream, task);
  });
}

// Adds an operator to the stream's capture. The thread that launches the graph calls `replay`, once the work before the
// operator has ended.
TWINWARP_EXPORT CUresult twinwarp_capture_operator(CUstream handle, const char* name, const Operand* given,
                                                   std::size_t count, Replay* replay, std::uint64_t number) {
  return guarded([&] {
    const auto operands = std::make_shared<Operands>(std::span(given, count));
    const auto task = task_for(name, operands);
    task->on_submitter = [=, name = task->name, held = hold(number)] {
      if (replay(number, operands->data())) return;
      throw twinwarp::Error({.code = twinwarp::Code::kLaunchFailed, .cause = name + " failed in a graph"});
    };
    require(module::try_capture_task(stream_of(handle), task), CUDA_ERROR_ILLEGAL_STATE);
  });
}

// Returns the number of an operator that will not be replayed again, or 0.
TWINWARP_EXPORT std::uint64_t twinwarp_take_released_operator() {
  Released& released = Released::get();
  const std::lock_guard lock(released.mutex);
  if (released.numbers.empty()) return 0;
  const std::uint64_t number = released.numbers.back();
  released.numbers.pop_back();
  return number;
}

// A pool has handed out these bytes for work on the stream. A graph's work on them may come after the piece has ended,
// so in a capture they are checked as part of their allocation.
TWINWARP_EXPORT CUresult twinwarp_add_piece(CUstream handle, CUdeviceptr start, std::size_t bytes) {
  return guarded([&] {
    const FoundStream stream = stream_of(handle);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (cuStreamIsCapturing(handle, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE)
      return twinwarp::internal::raw::remove_pieces(start, bytes);
    const auto python_stack = note_python_stack(stream);
    twinwarp::internal::raw::add_piece(stream->stream, start, bytes);
  });
}

// The pool has taken back the piece at this address. The thread may have no context.
TWINWARP_EXPORT void twinwarp_remove_piece(CUdeviceptr start) { twinwarp::internal::raw::remove_pieces(start, 1); }

TWINWARP_EXPORT void twinwarp_ignore_code_in(const char* library) {
  twinwarp::internal::raw::ignore_fatbins_in(library);
}

// It opens no device, so a program can still fork.
TWINWARP_EXPORT bool twinwarp_is_checking() try {
  const auto mode = twinwarp::internal::tooling::with_environment({}).check;
  return mode.value_or(twinwarp::CheckMode::kOff) != twinwarp::CheckMode::kOff;
} catch (const twinwarp::Error&) {
  return false;  // Opening the device reports the bad setting.
}

TWINWARP_EXPORT void twinwarp_refuse(const char* message) { twinwarp::internal::report::note_refusal(message); }
