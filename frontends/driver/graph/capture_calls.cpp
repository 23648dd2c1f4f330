// The calls that begin, end and inspect a capture.
#include <algorithm>
#include <utility>

#include "frontends/driver/graph/recording.h"

namespace twinwarp::driver {
namespace {

Frontier frontier_of(const Graph& graph, const CUgraphNode* nodes, const CUgraphEdgeData* data, std::size_t count) {
  Frontier frontier;
  for (const Edge& edge : edges_from(graph, nodes, data, count, /*to_kernel=*/true)) {
    frontier.nodes.push_back(edge.node->handle);
    frontier.data.push_back(edge.data);
  }
  return frontier;
}

FoundStream stream_to_capture(CUstream handle, CUstreamCaptureMode mode) {
  FoundStream stream = stream_of(handle);
  require_no_fault(*stream.context);
  require(static_cast<unsigned>(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED);
  require(!stream->is_legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
  return stream;
}

// Whether the latest work of every stream leads somewhere.
bool is_joined(const Capture& capture, const Frontier& end) {
  return std::ranges::all_of(capture.streams, [&](const auto& member) {
    const auto stream = member.second.lock();
    return !stream || &stream->frontier == &end || std::ranges::all_of(stream->frontier.nodes, [&](CUgraphNode node) {
      return !node_at(node).after.empty() || std::ranges::find(end.nodes, node) != end.nodes.end();
    });
  });
}

void check_end(const Capture& capture, const Frontier& end) {
  require(capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture.thread == std::this_thread::get_id(),
          CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  require(!capture.is_spoilt, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  require(is_joined(capture, end), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

template <typename T>
void give(T* place, std::type_identity_t<T> value) {
  if (place != nullptr) *place = value;
}

}  // namespace
}  // namespace twinwarp::driver

using namespace twinwarp::driver;

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return with_graphs([&] {
    const FoundStream stream = stream_to_capture(handle, mode);
    begin_capture(stream, std::make_shared<Capture>(create_graph().handle, /*owns_graph=*/true, mode, stream), {});
  });
}

CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph, const CUgraphNode* after,
                                     const CUgraphEdgeData* data, size_t count, CUstreamCaptureMode mode) {
  return with_graphs([&] {
    const FoundStream stream = stream_to_capture(handle, mode);
    require(graph_at(graph).capture.expired(), CUDA_ERROR_ILLEGAL_STATE);
    Frontier frontier = frontier_of(graph_at(graph), after, data, count);
    begin_capture(stream, std::make_shared<Capture>(graph, /*owns_graph=*/false, mode, stream), std::move(frontier));
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  return with_graphs([&] {
    const FoundStream stream = stream_of(handle);
    give(graph, nullptr);
    const std::shared_ptr<Capture> capture = stream->capture;
    require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    if (capture->origin != stream->id) {
      capture->is_spoilt = true;
      return CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
    }
    const CUresult result = guarded([&] { check_end(*capture, stream->frontier); });
    end_capture(*capture);
    graph_at(capture->graph).capture.reset();
    if (result == CUDA_SUCCESS && graph != nullptr) {
      *graph = capture->graph;
    } else if (capture->owns_graph) {
      take_graph(capture->graph);
    }
    return result;
  });
}

CUresult cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                                const CUgraphNode** nodes, const CUgraphEdgeData** data, size_t* count) {
  return with_graphs([&] {
    const FoundStream stream = stream_of(handle);
    require(status != nullptr && (data == nullptr || nodes != nullptr));
    require_no_fault(*stream.context);
    require(captures_in_the_way_of(stream).empty(), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    const Capture* const capture = stream->capture.get();
    const Frontier& frontier = stream->frontier;
    *status = capture == nullptr   ? CU_STREAM_CAPTURE_STATUS_NONE
              : capture->is_spoilt ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                   : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
    const auto is_special = [](const CUgraphEdgeData& edge) { return edge.from_port != 0; };
    require(nodes == nullptr || data != nullptr || std::ranges::none_of(frontier.data, is_special),
            CUDA_ERROR_LOSSY_QUERY);
    give(id, capture->id);
    give(graph, capture->graph);
    give(nodes, frontier.nodes.data());
    give(data, frontier.data.data());
    give(count, frontier.nodes.size());
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return cuStreamGetCaptureInfo(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}

CUresult cuStreamUpdateCaptureDependencies(CUstream handle, CUgraphNode* nodes, const CUgraphEdgeData* data,
                                           size_t count, unsigned flags) {
  return with_graphs([&] {
    const FoundStream stream = stream_of(handle);
    require(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    require(stream->capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    require(!stream->capture->is_spoilt, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    Frontier given = frontier_of(graph_at(stream->capture->graph), nodes, data, count);
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) {
      stream->frontier = std::move(given);
    } else {
      merge(stream->frontier, given);
    }
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return guarded([&] { std::swap(out(mode), thread_capture_mode()); });
}
