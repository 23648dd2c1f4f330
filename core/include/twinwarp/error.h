#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "twinwarp/export.h"
#include "twinwarp/types.h"

namespace twinwarp {

// The values are those of CUDA's CUresult. A GPU may return one that has no name here.
enum class Code : int {
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kNoBinaryForGpu = 209,
  kInvalidPtx = 218,
  kCompilerNotFound = 221,
  kInvalidSource = 300,
  kFileNotFound = 301,
  kLibraryNotFound = 303,
  kOperatingSystem = 304,
  kInvalidHandle = 400,
  kNotFound = 500,
  kNotReady = 600,
  kIllegalAddress = 700,
  kLaunchOutOfResources = 701,
  kLaunchTimeout = 702,
  kAssert = 710,
  kHardwareStackError = 714,
  kIllegalInstruction = 715,
  kMisalignedAddress = 716,
  kInvalidAddressSpace = 717,
  kInvalidProgramCounter = 718,
  kLaunchFailed = 719,
  kCooperativeLaunchTooLarge = 720,
  kNotSupported = 801,
  kInvalidClusterSize = 912,
  kUnknown = 999,
};

// Everything that twinwarp throws. `what()` is the cause, with the remedy on the next line.
class TWINWARP_API Error : public std::runtime_error {
 public:
  struct Details {
    Code code;
    std::string cause;   // A clause with no capital and no full stop.
    std::string remedy;  // Whole sentences.
  };

  explicit Error(Details details)
      : std::runtime_error(details.remedy.empty() ? details.cause : details.cause + "\n" + details.remedy),
        details_(std::move(details)) {}

  Code code() const noexcept { return details_.code; }
  const std::string& cause() const noexcept { return details_.cause; }
  const std::string& remedy() const noexcept { return details_.remedy; }

 private:
  Details details_;
};

// A failed assertion, or a TWINWARP_RAISE, in a debug kernel. Unlike a fault, it is not sticky.
class TWINWARP_API KernelError : public Error {
 public:
  // Describes the first thread that failed.
  struct Failure {
    std::optional<int> raised_code;  // None for an assertion.
    std::string message;             // The assertion's condition, or the code's text in the bundle's table.
    std::string file;
    std::uint32_t line = 0;
    Dim3 thread, block;
  };

  KernelError(Details details, Failure failure) : Error(std::move(details)), failure_(std::move(failure)) {}

  const Failure& failure() const noexcept { return failure_; }

 private:
  Failure failure_;
};

}  // namespace twinwarp
