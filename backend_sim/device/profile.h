#pragma once

#include "twinwarp/types.h"

namespace twinwarp::sim {

// The device that is simulated.
inline DeviceLimits h100_limits() {
  return {.name = "NVIDIA H100 80GB HBM3 (twinwarp simulator)",
          .compute_capability = 90,
          .memory_bytes = std::uint64_t{79} << 30,
          .multiprocessors = 132,
          .max_grid = {0x7fffffff, 65535, 65535},
          .max_block = {1024, 1024, 64},
          .max_threads_per_block = 1024,
          .max_threads_per_multiprocessor = 2048,
          .max_blocks_per_multiprocessor = 32,
          .registers_per_block = 65536,
          .registers_per_multiprocessor = 65536,
          .shared_bytes_per_block = 48 * 1024,
          .shared_bytes_per_block_opt_in = 227 * 1024,
          .shared_bytes_per_multiprocessor = 228 * 1024,
          .reserved_shared_bytes_per_block = 1024,
          .constant_bytes = 64 * 1024};
}

}  // namespace twinwarp::sim
