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

template <auto kFunction, class... Parameters>
[[gnu::target("avx2,fma,popcnt,bmi"), gnu::flatten]] auto call_with_256_bits(Parameters... arguments) {
  return kFunction(arguments...);
}
template <auto kFunction, class... Parameters>
[[gnu::target("avx512bw,avx512vl,avx512dq,fma,popcnt,bmi"), gnu::flatten]] auto call_with_512_bits(
    Parameters... arguments) {
  return kFunction(arguments...);
}

// The same for a function that is called by its address, so that the choice is made once.
template <auto kFunction, class... Parameters>
decltype(kFunction) for_widest_vectors() {
  static const Vectors vectors = widest_vectors();
  if (vectors == Vectors::k512) return call_with_512_bits<kFunction, Parameters...>;
  return vectors == Vectors::k256 ? call_with_256_bits<kFunction, Parameters...> : kFunction;
}

}  // namespace twinwarp::sim::cpu
