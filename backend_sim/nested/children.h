// Dynamic parallelism. A grid's child tasks run after it has ended, one at a time in submission order, with tail
// launches last. Each ends, with all its own children, before the next starts. CUDA allows that order, and it satisfies
// every rule of streams and events with no bookkeeping.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "backend_sim/abi/nested_calls.h"
#include "backend_sim/loader/module.h"
#include "backend_sim/queue/queue.h"

namespace twinwarp::sim::nested {

// One grid's state in the device runtime.
struct Children : queue::ChildTasks {
  struct Buffer {
    std::size_t bytes;
    std::uint64_t kernel = 0;
    LaunchConfig config;
  };

  explicit Children(memory::AddressSpace& memory) : memory(memory) {}
  ~Children();

  memory::AddressSpace& memory;
  std::mutex mutex;
  std::map<Address, Buffer> buffers;  // Parameter buffers that are not launched yet.
  std::set<std::uint64_t> handles;    // Live streams and events.
  std::uint64_t last_handle = 0x100;
  std::map<std::array<std::uint32_t, 4>, std::uint32_t> last_errors;  // By block and thread.
  std::map<std::string_view, Address> texts;
};

// The cudaError_t values that the device runtime returns.
enum NestedError : std::uint32_t {
  kNoError = 0,
  kInvalidValue = 1,
  kNoMemory = 2,
  kInvalidConfiguration = 9,
  kInvalidPitch = 12,
  kInvalidDirection = 21,
  kTooManyPending = 69,
  kInvalidKernel = 98,
  kInvalidDevice = 101,
  kInvalidHandle = 400,
  kUnsupportedLimit = 215,
};

inline loader::Module& module_of(const exec::Grid& grid) { return static_cast<loader::Module&>(*grid.module); }

// Runs `body` on the calling grid's state, under its lock, and keeps a failure as the thread's last error. An Error
// that `body` throws ends the launch.
std::uint32_t with_children(Caller block, std::uint32_t thread,
                            const std::function<std::uint32_t(const exec::Grid&, Children&)>& body);

// Adds a task to a device-side stream.
NestedError add_work(Children& children, std::uint64_t stream, queue::Task task);

}  // namespace twinwarp::sim::nested
