#include "backend_sim/jit/host.h"

namespace twinwarp::sim {

// Sixteen lanes are one AVX-512 register, or two of AVX2's, which hides their latency.
VectorUnit host_vector_unit() {
  return {.lanes = 16,
          .has_mask_registers = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"),
          .has_avx = __builtin_cpu_supports("avx") != 0};
}

std::string host_tuning() { return "-prefer-256-bit"; }

}  // namespace twinwarp::sim
