// The guard around every entry point of the driver.
#pragma once

#include "frontends/cuda/driver/state/status.h"
#include "frontends/cuda/shim/handle_table.h"

namespace twinwarp::driver {

struct DriverApi {
  using Status = CUresult;
  static constexpr Status kSuccess = CUDA_SUCCESS;
  static constexpr Status kInvalidValue = CUDA_ERROR_INVALID_VALUE;
  static constexpr Status kOutOfMemory = CUDA_ERROR_OUT_OF_MEMORY;

  static Status translate(const std::exception& exception) noexcept;
  static Status finish(Status status) noexcept { return status; }
};

inline constexpr shim::Guard<DriverApi> guarded;  // NOLINT(readability-identifier-naming): called as a function.

// Whether any call has returned a kernel fault.
bool has_seen_fault();

using shim::next_handle;

template <typename Handle, typename T, CUresult kUnknown = CUDA_ERROR_INVALID_HANDLE>
using Handles = shim::HandleTable<Handle, T, kUnknown>;

}  // namespace twinwarp::driver
