// The running block, as generated code and natives see it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "backend_sim/model/device_model.h"
#include "twinwarp/error.h"

namespace twinwarp::sim {

namespace bytecode {
struct Op;
struct Positions;
}  // namespace bytecode

constexpr unsigned kWarpSize = 32;
constexpr unsigned kObserverSlots = 4;

// PTX's state spaces. Constant memory lies in global memory, from BlockContext::constants.
enum class Space : std::uint32_t { kGeneric, kGlobal, kShared, kLocal, kParam };

// The first shared address that a kernel may use. An H100 reserves the bytes below it.
constexpr std::uint32_t kSharedStart = 1024;

constexpr std::uint64_t kMaxLocalBytes = 512 * 1024;  // Per thread.

// Generic addresses of shared, local and parameter memory lie in windows of this size, in that order.
constexpr std::uint64_t kWindowBytes = std::uint64_t{1} << 24;
constexpr std::uint64_t window_offset(Space space) {
  return (static_cast<std::uint64_t>(space) - static_cast<std::uint64_t>(Space::kShared)) * kWindowBytes;
}

// Distributed shared memory: a block sees that of rank r at shared address (r + 1) times this.
constexpr std::uint32_t kClusterStep = std::uint32_t{1} << 19;

// Generated code reads these by offset, and holds no address of its own. Only the fields from `loop_line` on
// change while a block runs.
struct BlockContext {
  std::uint32_t block_id[3];
  std::uint32_t grid_size[3];
  std::uint32_t block_size[3];
  std::uint32_t cluster_size[3];
  std::uint32_t has_explicit_cluster;
  std::uint32_t dynamic_shared_bytes;
  std::uint32_t shared_bytes;  // From kSharedStart: static and dynamic, rounded up as the hardware does.
  std::uint32_t local_bytes;   // For each thread.
  std::uint32_t parameter_bytes;
  std::uint32_t outgrows_caches;  // The launch is too large for what it writes to stay in the host's caches.
  std::uint32_t multiprocessor;
  std::uint32_t multiprocessors;
  std::uint32_t warps_per_multiprocessor;
  std::uint64_t grid_id;

  // Device addresses.
  std::uint64_t globals;         // The module's `.global` variables.
  std::uint64_t constants;       // The module's `.const` variables.
  std::uint64_t grid_workspace;  // Zeroed words for a cooperative launch's grid barrier; else 0.
  std::uint64_t windows;
  std::uint64_t range_start;
  std::uint64_t outside_range_bits;  // An offset from range_start is in the range if it has none of these.

  // Host pointers.
  std::byte* range_memory;
  std::byte* shared_memory;  // Points to shared address kSharedStart.
  std::byte* local_memory;   // `local_bytes` for each thread, in order.
  std::byte* parameter_memory;

  void* observer_states[kObserverSlots];  // See observe::reserve_state_slot.
  std::uint32_t first_site;               // Set by an observer that numbers PTX lines across all modules.

  const model::DeviceModel* model;     // For natives.
  const std::atomic<bool>* must_stop;  // For the interpreter, which no signal stops.

  std::uint32_t loop_line;   // The PTX line of the latest loop back edge.
  std::uint32_t is_watched;  // If set, polling loops call note_iteration.
  std::uint64_t work;        // The operations that quick code has run in this block.

  // Where the interpreter is, if it is running.
  const bytecode::Op* interpreted_op;
  const bytecode::Positions* interpreted_positions;
};

// Services for natives. `thread` is an index in the block. A fault ends the launch and does not return or unwind, so
// the caller must hold nothing that has a destructor.

[[noreturn]] void fail(const BlockContext* block, std::uint32_t thread, Code code, std::string_view cause);

// The host's pointer to `bytes` at `address`, which must be a multiple of `bytes`.
std::byte* resolve(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                   std::uint32_t bytes);

// Like `resolve`, for bytes that the caller will write. It tells the observers.
std::byte* resolve_to_fill(const BlockContext* block, std::uint32_t thread, Space space, std::uint64_t address,
                           std::uint32_t bytes);

std::uint64_t allocate_on_heap(const BlockContext* block, std::uint32_t thread, std::uint64_t bytes,
                               std::uint64_t alignment);
void free_on_heap(const BlockContext* block, std::uint32_t thread, std::uint64_t address);

void arrive_in_cluster(const BlockContext* block, std::uint32_t thread);
// Whether every live thread of the cluster has arrived as often as this one.
std::uint32_t has_cluster_arrived(const BlockContext* block, std::uint32_t thread);

// Appends to the printf buffer, which the next synchronisation flushes.
void print(const BlockContext* block, std::string_view text);

}  // namespace twinwarp::sim
