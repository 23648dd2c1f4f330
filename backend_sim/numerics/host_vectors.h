// Runs plain loops with the widest vectors that the host has, whatever the build's target was.
#pragma once

namespace twinwarp::sim::numerics {

enum class Vectors { kBaseline, k256, k512 };

#ifdef __x86_64__

inline Vectors widest_vectors() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Vectors::kBaseline;
  const bool has_512 =
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  return has_512 ? Vectors::k512 : Vectors::k256;
}

[[gnu::target("avx2,fma"), gnu::flatten]] auto with_256_bits(const auto& body) { return body(); }
[[gnu::target("avx512bw,avx512vl,avx512dq,fma"), gnu::flatten]] auto with_512_bits(const auto& body) { return body(); }

// `body`, with all that it calls in its own file, is compiled once for each width.
auto with_vectors(Vectors vectors, const auto& body) {
  if (vectors == Vectors::k512) return with_512_bits(body);
  return vectors == Vectors::k256 ? with_256_bits(body) : body();
}

#else

inline Vectors widest_vectors() { return Vectors::kBaseline; }
auto with_vectors(Vectors /*vectors*/, const auto& body) { return body(); }

#endif

}  // namespace twinwarp::sim::numerics
