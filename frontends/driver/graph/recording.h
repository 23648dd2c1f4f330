// What streams and events ask of stream capture, besides that of capture.h.
#pragma once

#include <thread>

#include "frontends/driver/graph/capture.h"
#include "frontends/driver/graph/graph.h"

namespace twinwarp::driver {

// One capture under way. Its streams own it.
struct Capture {
  Capture(CUgraph graph, bool owns_graph, CUstreamCaptureMode mode, const FoundStream& origin);
  Capture(const Capture&) = delete;
  ~Capture();

  const CUgraph graph;
  const bool owns_graph;
  const CUstreamCaptureMode mode;
  const std::uintptr_t origin;  // The id of the stream on which it began.
  const std::uintptr_t id = next_handle();
  const std::thread::id thread = std::this_thread::get_id();
  std::vector<std::pair<std::uintptr_t, std::weak_ptr<StreamObject>>> streams;  // Each with its context's id.
  bool is_spoilt = false;
};

void begin_capture(const FoundStream& stream, std::shared_ptr<Capture> capture, Frontier frontier);
// Takes every stream out of it.
void end_capture(Capture& capture);
// For a stream that is being destroyed.
void leave_capture(StreamObject& stream);

// Adds those nodes that it lacks.
void merge(Frontier& frontier, const Frontier& more);
// The captures with which work on the legacy stream would have to be ordered.
std::vector<std::shared_ptr<Capture>> captures_in_the_way_of(const FoundStream& stream);
CUstreamCaptureMode& thread_capture_mode();

// Each gives false if the call is not a capture's business.
bool capture(const FoundStream& stream, const CUDA_HOST_NODE_PARAMS& call);
bool capture(const FoundStream& stream, const EventRecord& record);
bool capture(const FoundStream& stream, const EventWait& wait);
bool capture_record(const FoundStream& stream, EventObject& event);
bool capture_wait(const FoundStream& stream, const EventObject& event);

// Fails if the event's latest record was in a capture.
void forbid_captured(const EventObject& event, bool spoils);
// The part of forbid_unsafe_call_in_capture that holds for the calls that a callback may make.
void forbid_by_capture_mode();

}  // namespace twinwarp::driver
