// How a debug kernel reports a failed assertion or a raised code. CUDA's own assert would end the whole context, so the
// failing thread fills in a record in its module and exits, and the host reads that after the launch.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace twinwarp::internal::debug {

constexpr std::string_view kFailureVariable = "__twinwarp_failure";

struct FailureRecord {
  enum Kind : std::uint32_t { kNone, kAssertion, kRaised };
  static constexpr std::uint32_t kTextBytes = 512;  // Longer texts are truncated.

  Kind kind;
  std::int32_t code;
  std::uint32_t line;
  std::uint32_t thread[3], block[3];
  char file[kTextBytes];
  char condition[kTextBytes];
};

// Defines the functions that `assert` and TWINWARP_RAISE call, if the PTX declares them.
std::string add_debug_runtime(std::string ptx);

constexpr std::string_view kRaiseHeaderName = "twinwarp/raise.cuh";
constexpr std::string_view kRaiseHeader = R"(#pragma once
// Ends the thread. In a debug kernel the launch then throws KernelError with the code; in any other it is a trap.
#ifdef __CUDACC_DEBUG__
extern "C" __device__ void __twinwarp_raise(int code, const char* file, unsigned line);
#define TWINWARP_RAISE(code) __twinwarp_raise((code), __FILE__, __LINE__)
#else
#define TWINWARP_RAISE(code) (static_cast<void>(code), __trap())
#endif
)";

}  // namespace twinwarp::internal::debug
