// Dynamic parallelism. What a grid launches runs once that grid has ended, one piece at a time in the order of the
// calls, with tail launches last. Each piece ends, with all its own children, before the next starts. CUDA allows that
// order, and it keeps every rule of streams and events with no bookkeeping.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "backend_sim/abi/nested_calls.h"
#include "backend_sim/device/queue.h"

namespace twinwarp::sim {

// What one grid's threads have asked of the device runtime.
struct Children {
  struct Buffer {
    std::size_t bytes;
    std::uint64_t kernel = 0;
    LaunchConfig config;
  };

  explicit Children(AddressSpace& memory) : memory(memory) {}
  ~Children();

  AddressSpace& memory;
  std::mutex mutex;
  std::vector<Queue::Task> work, tail;
  std::map<Address, Buffer> buffers;  // For parameters, until their launch.
  std::set<std::uint64_t> handles;    // Of streams and events.
  std::uint64_t last_handle = 0x100;
  std::map<std::array<std::uint32_t, 4>, std::uint32_t> last_errors;  // By block and thread.
  std::map<std::string_view, Address> texts;
};

// The codes of the runtime API that the device runtime gives.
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

// Runs `body` on the caller's grid's children, under their lock, and keeps a failure as the thread's last error. An
// Error that it throws ends the launch.
std::uint32_t with_children(nested::Caller block, std::uint32_t thread,
                            const std::function<std::uint32_t(const Grid&, Children&)>& body);

// Adds work to a stream of the device's.
NestedError add_work(Children& children, std::uint64_t stream, Queue::Task task);

}  // namespace twinwarp::sim
