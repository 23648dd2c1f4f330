// The two ways to start a recorder: on one device, or through the environment on all.
#include "twinwarp/internal/recording.h"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "capture/recorder.h"
#include "runtime/state.h"

namespace twinwarp {
namespace internal {
namespace {

// Private to `twinwarp run`. It holds the options as JSON, and the path, which may be any bytes, has its own.
constexpr const char* kPathVariable = "TWINWARP_INTERNAL_RECORD";
constexpr const char* kOptionsVariable = "TWINWARP_INTERNAL_RECORD_OPTIONS";

Recorded what_is_in(const std::filesystem::path& path, CaptureId earlier) try {
  const CaptureReader file(path);
  for (std::uint64_t offset = 0; const auto record = file.read(offset);) {
    if (record->launch) return file.id() == earlier ? Recorded::kEarlierLaunches : Recorded::kLaunches;
  }
  return Recorded::kNoLaunch;
} catch (const Error&) {
  return Recorded::kNoLaunch;  // The program may have removed the file.
}

}  // namespace

void record_every_device(const std::filesystem::path& path, const RecordOptions& options) {
  const CaptureId earlier = CaptureWriter::prepare(path);
  const nlohmann::json values = {options.kernels, options.first_launch, options.last_launch, earlier};
  setenv(kPathVariable, std::filesystem::absolute(path).c_str(), 1);
  setenv(kOptionsVariable, values.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace).c_str(), 1);
}

Recorded stop_recording_every_device() {
  const char* path = std::getenv(kPathVariable);
  const char* options = std::getenv(kOptionsVariable);
  if (path == nullptr || options == nullptr) return Recorded::kNoLaunch;
  const Recorded recorded = what_is_in(path, nlohmann::json::parse(options).at(3));
  unsetenv(kPathVariable);
  unsetenv(kOptionsVariable);
  return recorded;
}

bool is_recorded(const Device& device) { return Access::state(device)->is_recording; }

std::unique_ptr<Recorder> recorder_from_environment(DeviceState& device) {
  const char* path = std::getenv(kPathVariable);
  const char* options = std::getenv(kOptionsVariable);
  if (path == nullptr || options == nullptr) return nullptr;
  const auto values = nlohmann::json::parse(options);
  return make_recorder(device, path, {values.at(0), values.at(1), values.at(2)}, values.at(3).get<CaptureId>());
}

}  // namespace internal

Recording::Recording(const Device& device, const std::filesystem::path& path, const RecordOptions& options)
    : device_(internal::Access::state(device)) {
  const std::lock_guard lock(device_->recording_mutex);
  if (device_->is_recording) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = "the device is being recorded already",
                 .remedy = "End the other Recording first, and do not start one under `twinwarp run --record`."});
  }
  internal::CaptureWriter::start(path);
  device_->set_recorder(internal::make_recorder(*device_, path, options));
}

Recording::~Recording() {
  const std::lock_guard lock(device_->recording_mutex);
  device_->synchronize_quietly();
  device_->set_recorder(nullptr);
}

}  // namespace twinwarp
