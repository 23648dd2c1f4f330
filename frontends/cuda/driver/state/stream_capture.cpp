#include "frontends/cuda/driver/state/stream_capture.h"

#include <algorithm>
#include <utility>

#include "frontends/cuda/driver/state/host_function.h"

namespace twinwarp::driver {
namespace {

// Lets a program with no stream capture in progress skip the lock.
std::atomic<int> captures_alive = 0;

// Never destroyed: a program's static destructors still call CUDA.
auto& captures() {
  static auto& all = *new std::vector<std::weak_ptr<StreamCapture>>;
  return all;
}

using Captures = std::vector<std::shared_ptr<StreamCapture>>;

Captures captures_where(auto holds) {
  Captures found;
  for (const auto& known : captures()) {
    if (auto capture = known.lock(); capture && holds(*capture)) found.push_back(std::move(capture));
  }
  return found;
}

Captures captures_in(const Context& context, bool blocking_only) {
  return captures_where([&](const StreamCapture& capture) {
    return std::ranges::any_of(capture.streams, [&](const auto& member) {
      const auto stream = member.second.lock();
      return member.first == context.id && stream && !(blocking_only && stream->flags == CU_STREAM_NON_BLOCKING);
    });
  });
}

void invalidate(const Captures& captures, CUresult why) {
  for (const auto& capture : captures) capture->is_invalidated = true;
  require(captures.empty(), why);
}

[[noreturn]] void invalidate(StreamCapture& capture, CUresult why) {
  capture.is_invalidated = true;
  fail(why);
}

// Runs `body` if the stream is capturing. Any failure invalidates the capture.
bool if_capturing(const FoundStream& stream, auto body) {
  if (captures_alive == 0) return false;
  const auto lock = lock_graphs();
  invalidate(captures_blocking(stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (!stream->capture) return false;
  try {
    body(*stream->capture);
  } catch (...) {
    stream->capture->is_invalidated = true;
    throw;
  }
  return true;
}

void require_valid(const StreamCapture& capture) {
  require(!capture.is_invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

void join(const FoundStream& stream, std::shared_ptr<StreamCapture> capture, std::unique_ptr<CaptureSink> sink) {
  stream->sink = std::move(sink);
  capture->streams.emplace_back(stream.context->id, stream.object);
  stream->capture = std::move(capture);
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock_graphs() {
  static auto& mutex = *new std::recursive_mutex;
  platform();
  forbid_in_callback();
  return std::unique_lock(mutex);
}

std::shared_ptr<StreamCapture> begin_capture(const FoundStream& stream, CUstreamCaptureMode mode,
                                             std::unique_ptr<CaptureSink> sink) {
  ++captures_alive;
  const std::shared_ptr<StreamCapture> capture(new StreamCapture{mode, stream->id}, [](const StreamCapture* ended) {
    --captures_alive;
    delete ended;
  });
  std::erase_if(captures(), [](const auto& known) { return known.expired(); });
  captures().push_back(capture);
  join(stream, capture, std::move(sink));
  return capture;
}

void end_capture(StreamCapture& capture) {
  for (const auto& [context, member] : std::exchange(capture.streams, {})) {
    if (const auto stream = member.lock()) {
      stream->capture.reset();
      stream->sink.reset();
    }
  }
}

void leave_capture(StreamObject& stream) {
  const auto lock = lock_graphs();
  const std::shared_ptr<StreamCapture> capture = std::move(stream.capture);
  if (capture && capture->origin == stream.id) end_capture(*capture);
}

Captures captures_blocking(const FoundStream& stream) {
  return stream->is_legacy ? captures_in(*stream.context, /*blocking_only=*/true) : Captures();
}

CUstreamCaptureMode& thread_capture_mode() {
  thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return mode;
}

bool with_capture_sink(const FoundStream& stream, const std::function<void(CaptureSink&)>& add) {
  return if_capturing(stream, [&](const StreamCapture& capture) {
    require_valid(capture);
    add(*stream->sink);
  });
}

bool try_capture(const FoundStream& stream, const Launch& launch) {
  return with_capture_sink(stream, [&](CaptureSink& sink) {
    // The launch's own attributes come first, and so override the stream's.
    Launch captured = launch;
    captured.attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_PRIORITY, .value = {.priority = stream->priority}});
    captured.attributes.insert(captured.attributes.end(), stream->attributes.begin(), stream->attributes.end());
    sink.add(stream.context, captured);
  });
}

bool try_capture_record(const FoundStream& stream, EventObject& event) {
  return if_capturing(stream, [&](const StreamCapture& capture) {
    require_valid(capture);
    event.capture = stream->capture;
    event.sink = stream->sink->fork();
    event.is_captured = true;
  });
}

bool try_capture_wait(const FoundStream& stream, const EventObject& event) {
  if (captures_alive == 0 && !event.is_captured) return false;
  const auto lock = lock_graphs();
  const auto source = event.is_captured ? event.capture.lock() : nullptr;
  const bool is_usable = source && !source->is_invalidated;
  const bool is_capturing = if_capturing(stream, [&](const StreamCapture& capture) {
    require_valid(capture);
    if (!event.is_captured) {
      require(!event.was_recorded, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
      return;
    }
    require(is_usable);
    if (source.get() != &capture) invalidate(*source, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    stream->sink->join(*event.sink);
  });
  if (is_capturing || !event.is_captured) return is_capturing;
  require(is_usable);
  if (stream->is_legacy) invalidate(*source, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  join(stream, source, event.sink->fork());
  return true;
}

void forbid_captured(const EventObject& event, bool invalidates) {
  if (!event.is_captured) return;
  const auto lock = lock_graphs();
  const auto capture = event.capture.lock();
  require(capture != nullptr);
  capture->is_invalidated |= invalidates;
  fail(CUDA_ERROR_CAPTURED_EVENT);
}

void forbid_by_capture_mode() {
  const CUstreamCaptureMode mode = thread_capture_mode();
  if (captures_alive == 0 || mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  const auto lock = lock_graphs();
  const auto forbids = [&](const StreamCapture& capture) {
    if (capture.thread == std::this_thread::get_id()) return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
  };
  invalidate(captures_where(forbids), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void forbid_unsafe_call_in_capture() {
  forbid_in_callback();
  forbid_by_capture_mode();
}

void forbid_wait_for_capture(Context& context) {
  forbid_in_callback();
  if (captures_alive == 0) return;
  const auto lock = lock_graphs();
  invalidate(captures_in(context, /*blocking_only=*/false), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void forbid_capture(const FoundStream& stream) {
  if_capturing(stream, [](const StreamCapture&) { fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED); });
}

void invalidate_capture(const FoundStream& stream) noexcept {
  if (!stream->is_legacy) guarded([&] { forbid_capture(stream); });
}

}  // namespace twinwarp::driver
