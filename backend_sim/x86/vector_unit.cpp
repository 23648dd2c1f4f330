#include "backend_sim/x86/vector_unit.h"

namespace twinwarp::sim::cpu {

// Sixteen lanes fill one AVX-512 register, or two AVX2 registers, which hides their latency.
VectorUnit vector_unit() {
  const bool has_avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return {.lanes = 16,
          .has_mask_registers = has_avx512,
          .has_gather = has_avx512,
          .has_permute = has_avx512,
          .has_sign_bits = __builtin_cpu_supports("avx") != 0,
          .gains_from_streaming = __builtin_cpu_is("amd") != 0};
}

std::string extra_target_features() { return "-prefer-256-bit"; }

}  // namespace twinwarp::sim::cpu
