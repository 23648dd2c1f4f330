// The two ways to start a recorder: on one device, or through the environment on all.
#include "core/report/recording.h"

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "core/capture/output.h"
#include "core/capture/recorder.h"
#include "core/report/refusals.h"
#include "core/runtime/state.h"

namespace twinwarp {
namespace internal {
namespace {

// Private to `twinwarp run`. It holds the options as JSON, and the path, which may be any bytes, has its own.
constexpr const char* kPathVariable = "TWINWARP_INTERNAL_RECORD";
constexpr const char* kOptionsVariable = "TWINWARP_INTERNAL_RECORD_OPTIONS";

template <typename Finish>
void finish_in_destructor(Finish finish) noexcept try {
  finish();
} catch (const std::exception& error) {
  note_refusal(error.what());
}

}  // namespace

RecordingSession::RecordingSession(const std::filesystem::path& path, const RecordOptions& options)
    : output_(std::make_unique<CaptureOutput>(path)) {
  const nlohmann::json values = {options.kernels, options.first_launch, options.last_launch, output_->id()};
  setenv(kPathVariable, output_->path().c_str(), 1);
  setenv(kOptionsVariable, values.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace).c_str(), 1);
}

RecordingSession::~RecordingSession() {
  if (output_) finish_in_destructor([this] { finish(); });
}

Recorded RecordingSession::finish(int wait_status) {
  unsetenv(kPathVariable);
  unsetenv(kOptionsVariable);
  return std::exchange(output_, nullptr)->finish({.wait_status = wait_status});
}

bool is_recorded(const Device& device) { return Access::state(device)->is_recording; }

std::unique_ptr<Recorder> recorder_from_environment(DeviceState& device) {
  const char* path = std::getenv(kPathVariable);
  const char* options = std::getenv(kOptionsVariable);
  if (path == nullptr || options == nullptr) return nullptr;
  const auto values = nlohmann::json::parse(options);
  return make_recorder(device, path, values.at(3).get<CaptureId>(), {values.at(0), values.at(1), values.at(2)},
                       [](const Error& error) { note_refusal(error.what()); });
}

struct RecordingState {
  RecordingState(std::shared_ptr<DeviceState> recorded, const std::filesystem::path& path)
      : device(std::move(recorded)), output(path) {}

  std::shared_ptr<DeviceState> device;
  CaptureOutput output;
  std::optional<Error> failure;  // Under the device's recording lock.
};

}  // namespace internal

Recording::Recording(const Device& device, const std::filesystem::path& path, const RecordOptions& options) {
  const std::shared_ptr<internal::DeviceState> recorded = internal::Access::state(device);
  const std::lock_guard lock(recorded->recording_mutex);
  if (recorded->is_recording) {
    throw Error({.code = Code::kInvalidValue,
                 .cause = "the device is being recorded already",
                 .remedy = "End the other Recording first, and do not start one under `twinwarp run --record`."});
  }
  state_ = std::make_unique<internal::RecordingState>(recorded, path);
  recorded->set_recorder(internal::make_recorder(*recorded, state_->output.path(), state_->output.id(), options,
                                                 [this](const Error& error) { state_->failure = error; }));
}

Recording::~Recording() {
  internal::finish_in_destructor([this] { finish(); });
}

void Recording::finish() {
  if (!state_) return;
  {
    internal::DeviceState& device = *state_->device;
    const std::lock_guard lock(device.recording_mutex);
    device.synchronize_quietly();
    device.set_recorder(nullptr);
  }
  const auto state = std::move(state_);
  if (state->failure) throw Error(*state->failure);
  state->output.finish({.replaces_if_empty = true});
}

}  // namespace twinwarp
