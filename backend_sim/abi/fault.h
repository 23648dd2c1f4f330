// What ends a launch.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "twinwarp/error.h"

namespace twinwarp::sim {

// Several kinds share one CUDA error code.
enum class FaultKind {
  kIllegalAddress,
  kMisalignedAddress,
  kAssertion,
  kTrap,  // The kernel asked for it.
  kDeadlock,
  kBadMask,
  kMbarrier,
  kTimeout,
  kInterrupt,  // The worker was stopped from outside: by a timeout, or by another block's fault.
  kOther,
};

constexpr FaultKind default_fault_kind(Code code) {
  switch (code) {
    case Code::kIllegalAddress:
      return FaultKind::kIllegalAddress;
    case Code::kMisalignedAddress:
      return FaultKind::kMisalignedAddress;
    case Code::kAssert:
      return FaultKind::kAssertion;
    case Code::kLaunchFailed:
      return FaultKind::kTrap;
    case Code::kLaunchTimeout:
      return FaultKind::kDeadlock;
    default:
      return FaultKind::kOther;
  }
}

// Addresses in generated code, innermost first. Unused entries are null.
using CallStack = std::array<const void*, 16>;

struct Fault {
  // Mismatched masks can be a deadlock too.
  bool is_deadlock() const { return code == Code::kLaunchTimeout && kind != FaultKind::kTimeout; }

  Code code = Code::kUnknown;
  std::string cause;
  std::optional<std::uint32_t> thread;  // An index in the block.
  FaultKind kind = default_fault_kind(code);
  std::string_view remedy = {};  // Empty for the usual remedy of `code`.
  CallStack stack = {};
};

}  // namespace twinwarp::sim
