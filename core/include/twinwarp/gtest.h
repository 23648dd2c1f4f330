// For tests written with GoogleTest, which the test program links itself. twinwarp.h leaves this header out.
// The namespace is not `testing`, which would hide GoogleTest's own after `using namespace twinwarp`.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "twinwarp/capture.h"
#include "twinwarp/device.h"
#include "twinwarp/error.h"

// Skips the test on a machine with no GPU. A GPU that is present and broken fails the test.
#define TWINWARP_SKIP_WITHOUT_GPU()                                                          \
  if (const auto twinwarp_absence = ::twinwarp::internal::why_no_gpu(); !twinwarp_absence) { \
  } else                                                                                     \
    GTEST_SKIP() << *twinwarp_absence

// Runs each TEST_P of a fixture that is, or comes from, twinwarp::gtest::BackendTest on each backend.
#define TWINWARP_INSTANTIATE_ON_EACH_BACKEND(Fixture)                                                \
  INSTANTIATE_TEST_SUITE_P(Backends, Fixture,                                                        \
                           ::testing::Values(::twinwarp::Backend::kSim, ::twinwarp::Backend::kCuda), \
                           [](const auto& test) { return std::string(::twinwarp::to_string(test.param)); })

namespace twinwarp {
namespace internal {

inline std::optional<std::string> why_no_gpu() {
  try {
    list_devices(Backend::kCuda);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.code() != Code::kNoDevice) throw;
    return error.cause();
  }
}

// A temporary folder that only its owner can read.
struct CaptureFolder {
  CaptureFolder() {
    if (mkdtemp(path.data()) != nullptr) return;
    throw Error({.code = Code::kOperatingSystem,
                 .cause = "cannot make '" + path + "' for a capture",
                 .remedy = "Set TEST_TMPDIR to a folder that can be written."});
  }
  CaptureFolder(const CaptureFolder&) = delete;
  CaptureFolder& operator=(const CaptureFolder&) = delete;
  ~CaptureFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::path(::testing::TempDir()) / "twinwarp-XXXXXX";
};

}  // namespace internal

namespace gtest {

// GetParam() is the backend. A fixture with a SetUp of its own calls this one first, and returns if IsSkipped().
class BackendTest : public ::testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    if (GetParam() == Backend::kCuda) {
      TWINWARP_SKIP_WITHOUT_GPU();
    }
    device_ = Device::open({.backend = GetParam()});
  }

  const Device& device() const { return device_.value(); }

 private:
  std::optional<Device> device_;
};

// Succeeds if the capture is complete, has a launch, and the backend replays every launch within the tolerance. Nobody
// reads the output of a passing test, so differences by order fail too, as with `twinwarp replay --strict`.
inline ::testing::AssertionResult agrees_with_capture(Backend backend, const std::filesystem::path& capture,
                                                      const Tolerance& tolerance = {}) {
  using enum ReplayedLaunch::Verdict;
  ReplayOptions options;
  options.device.backend = backend;
  options.tolerance = tolerance;
  const Replay result = replay(capture, options);
  return ::testing::AssertionResult(result.agrees() && result.count(kDiffersByOrder) == 0) << "\n" << to_string(result);
}

// Runs `body` once on the GPU, replays its launches on the simulator, and compares the results. It fails if there is no
// GPU, so put TWINWARP_SKIP_WITHOUT_GPU() before it.
inline ::testing::AssertionResult backends_agree(const std::function<void(const Device&)>& body,
                                                 const Tolerance& tolerance = {}) {
  if (const auto absence = internal::why_no_gpu()) {
    return ::testing::AssertionFailure() << "nothing was compared, since " << *absence
                                         << ". Start the test with TWINWARP_SKIP_WITHOUT_GPU(), or use "
                                            "agrees_with_capture with a capture from a GPU.";
  }
  const internal::CaptureFolder folder;
  const std::filesystem::path capture = folder.path + "/test.twc";
  {
    DeviceOptions options;
    options.backend = Backend::kCuda;
    const Device gpu = Device::open(options);
    Recording recording(gpu, capture);
    body(gpu);
    gpu.synchronize();
    recording.finish();
  }
  return agrees_with_capture(Backend::kSim, capture, tolerance);
}

}  // namespace gtest
}  // namespace twinwarp
