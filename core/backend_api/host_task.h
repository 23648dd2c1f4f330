// A host task: host code that does a kernel's work, such as a library's matrix product. It runs in stream order, and
// reaches device memory only by declaring it, so that checks and recordings see it as they see a kernel.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "twinwarp/types.h"

namespace twinwarp::backend {

struct TensorProduct;

// One operand of a task.
struct MemoryUse {
  enum class Kind {
    kRead,
    kForward,  // Read only to be passed on, so it may be uninitialised, as a copy's source may.
    kWrite,
    kUpdate,   // Read and written.
    kReserve,  // Must exist, and is not accessed.
    kScratch,  // The same, but a GPU would write it, so no other work may use it meanwhile.
  };
  using RunVisitor = std::function<void(std::size_t offset, std::size_t bytes)>;

  bool writes() const { return kind == Kind::kWrite || kind == Kind::kUpdate; }

  Kind kind;
  std::string_view operand;  // Its name in the library's documentation.
  Address start;
  std::size_t bytes;  // From the first byte that is accessed to the last. Not 0.
  std::size_t alignment = 1;
  // Visits the bytes that are accessed. Only observers call it. Null if they all are.
  std::function<void(const RunVisitor&)> for_each_run{};
};

// What a running task may do. It is valid on the task's own thread.
class TaskContext {
 public:
  // Returns the host's pointer to `use.start`, which is valid until the task ends. Throws kIllegalAddress unless the
  // device can access the bytes, and kMisalignedAddress.
  virtual std::byte* use(const MemoryUse& use) = 0;
  // Calls `body` for each index, on as many threads as the device has workers. Starting them costs some 50 us.
  virtual void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) = 0;
  // Computes on the calling thread, with the precision of the device's tensor cores. A `parallel_for` body may call it.
  virtual void multiply(const TensorProduct& product) const = 0;
  // For a task that `may_wait`, once: the stream waits until `is_ready`, and then runs `rest`. `is_ready` is polled
  // under the device's lock, so it must be quick and must not throw. Pointers from `use` do not carry over.
  virtual void resume_when(std::function<bool()> is_ready, std::function<void(TaskContext&)> rest) = 0;

 protected:
  ~TaskContext() = default;
};

struct HostTask {
  std::string name;  // The call that it stands for, such as "cublasSgemm". The report counts it, unless it is empty.
  // A graph runs it many times, even at once. It must not call CUDA or the dynamic loader. An Error that it throws is
  // the device's sticky fault.
  std::function<void(TaskContext&)> run;
  bool may_wait = false;
  // The rest of the work, for code that a worker must not run, such as Python's. The thread that submits the task waits
  // for `run`, which observers do not count as synchronising, and then calls this. Pointers from `use` stay valid.
  std::function<void()> on_submitter{};
};

}  // namespace twinwarp::backend
