// Plain values that programs and backends share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace twinwarp {

using Bytes = std::span<const std::byte>;

// Host and device share one address space, as under CUDA's unified addressing.
using Address = std::uint64_t;

// A CUcontext, CUstream or CUevent on a GPU. On the simulator it is an opaque handle.
using NativeHandle = void*;

struct Dim3 {
  constexpr Dim3(std::uint32_t x = 1, std::uint32_t y = 1, std::uint32_t z = 1) : x(x), y(y), z(z) {}
  constexpr std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
  friend constexpr bool operator==(const Dim3&, const Dim3&) = default;

  std::uint32_t x, y, z;
};

struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  std::uint32_t shared_bytes = 0;  // Dynamic shared memory for each block.
  bool cooperative = false;        // All blocks are co-resident. Implied for a kernel that synchronises its grid.
  std::optional<Dim3> cluster;     // In blocks. By default the kernel's own, or else one block.

  friend constexpr bool operator==(const LaunchConfig&, const LaunchConfig&) = default;
};

// The resource usage of a kernel's SASS.
struct ResourceUse {
  std::uint32_t registers = 0;  // Per thread, like `local_bytes`.
  std::uint32_t local_bytes = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t constant_bytes = 0;

  friend constexpr bool operator==(const ResourceUse&, const ResourceUse&) = default;
};

enum class MemoryKind {
  kDevice,            // The host cannot access it.
  kPinned,            // Host memory that kernels access at the same address.
  kManaged,           // Host and device both access it, and it migrates on demand.
  kMapped = kPinned,  // Under unified addressing, all pinned memory is mapped.
};

// Whether a stream synchronises with the legacy default stream.
enum class StreamKind { kBlocking, kNonBlocking };

// How the simulator runs a kernel's threads. A kernel that the warp schedule cannot run falls back to the thread
// schedule.
enum class Schedule { kAuto, kThread, kWarp };

struct DeviceLimits {
  std::string name;
  int compute_capability = 0;  // 90 for 9.0.
  std::uint64_t memory_bytes = 0;
  std::uint32_t multiprocessors = 0;
  Dim3 max_grid;
  Dim3 max_block;
  std::uint32_t max_threads_per_block = 0;
  std::uint32_t max_threads_per_multiprocessor = 0;
  std::uint32_t max_blocks_per_multiprocessor = 0;
  std::uint32_t registers_per_block = 0;
  std::uint32_t registers_per_multiprocessor = 0;
  std::uint32_t shared_bytes_per_block = 0;
  std::uint32_t shared_bytes_per_block_opt_in = 0;  // For a kernel that opts in.
  std::uint32_t shared_bytes_per_multiprocessor = 0;
  std::uint32_t reserved_shared_bytes_per_block = 0;
  std::uint32_t constant_bytes = 0;
};

}  // namespace twinwarp
