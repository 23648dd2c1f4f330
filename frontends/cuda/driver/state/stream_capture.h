// The rules of stream capture: which streams are capturing, and which calls invalidate a stream capture.
#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "frontends/cuda/driver/state/stream.h"

namespace twinwarp::driver {

// The one lock over all graphs and stream captures.
std::unique_lock<std::recursive_mutex> lock_graphs();

// These three need that lock.
std::shared_ptr<StreamCapture> begin_capture(const FoundStream& stream, CUstreamCaptureMode mode,
                                             std::unique_ptr<CaptureSink> sink);
void end_capture(StreamCapture& capture);
// The stream captures that work on the legacy stream would implicitly synchronise with.
std::vector<std::shared_ptr<StreamCapture>> captures_blocking(const FoundStream& stream);

// For a stream that is being destroyed.
void leave_capture(StreamObject& stream);
CUstreamCaptureMode& thread_capture_mode();

// These return false if the stream is not capturing, and the caller then runs the work. They fail if a stream capture
// forbids the use of the stream, as it does for the legacy stream.
bool with_capture_sink(const FoundStream& stream, const std::function<void(CaptureSink&)>& add);
bool try_capture(const FoundStream& stream, const Launch& launch);
bool try_capture_record(const FoundStream& stream, EventObject& event);
bool try_capture_wait(const FoundStream& stream, const EventObject& event);

template <typename Work>
bool try_capture(const FoundStream& stream, const Work& work) {
  return with_capture_sink(stream, [&](CaptureSink& sink) { sink.add(stream.context, work); });
}

// Each fails, and invalidates the stream capture, if one in progress forbids the call.
void forbid_unsafe_call_in_capture();            // For calls such as cuMemAlloc and cuMemFree.
void forbid_by_capture_mode();                   // For unsafe calls that a callback may make.
void forbid_wait_for_capture(Context& context);  // For synchronising the whole context.
void forbid_capture(const FoundStream& stream);  // For work that a graph cannot hold.

// Fails if the event was last recorded in a stream capture.
void forbid_captured(const EventObject& event, bool invalidates);

// Call it when work for the stream has failed validation, since the graph would lack that work.
void invalidate_capture(const FoundStream& stream) noexcept;

}  // namespace twinwarp::driver
