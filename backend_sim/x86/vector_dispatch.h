// Runs plain loops with the widest vectors that the host has, whatever the build's target was.
#pragma once

namespace twinwarp::sim::cpu {

enum class Vectors { kBaseline, k256, k512 };

inline Vectors widest_vectors() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Vectors::kBaseline;
  const bool has_512 =
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  return has_512 ? Vectors::k512 : Vectors::k256;
}

[[gnu::target("avx2,fma"), gnu::flatten]] auto with_256_bits(const auto& body) { return body(); }
[[gnu::target("avx512bw,avx512vl,avx512dq,fma"), gnu::flatten]] auto with_512_bits(const auto& body) { return body(); }

// Compiles `body`, and all that it calls in the same translation unit, once for each width.
auto with_vectors(Vectors vectors, const auto& body) {
  if (vectors == Vectors::k512) return with_512_bits(body);
  return vectors == Vectors::k256 ? with_256_bits(body) : body();
}

}  // namespace twinwarp::sim::cpu
