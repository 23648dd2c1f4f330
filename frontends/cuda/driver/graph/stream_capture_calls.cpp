// The entry points that begin, end and inspect a stream capture.
#include <algorithm>
#include <utility>

#include "frontends/cuda/driver/graph/graph_sink.h"

namespace twinwarp::driver::graph {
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

void capture_into(Graph& graph, bool owns_graph, const FoundStream& stream, CUstreamCaptureMode mode,
                  Frontier frontier) {
  graph.capture =
      begin_capture(stream, mode, std::make_unique<GraphSink>(graph.handle, owns_graph, std::move(frontier)));
}

// Whether every forked stream has been joined back.
bool is_joined(const StreamCapture& capture, const Frontier& end) {
  return std::ranges::all_of(capture.streams, [&](const auto& member) {
    const auto stream = member.second.lock();
    return !stream || &sink_of(*stream).frontier == &end ||
           std::ranges::all_of(sink_of(*stream).frontier.nodes, [&](CUgraphNode node) {
             return !node_at(node).after.empty() || std::ranges::find(end.nodes, node) != end.nodes.end();
           });
  });
}

void check_end(const StreamCapture& capture, const Frontier& end) {
  require(capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture.thread == std::this_thread::get_id(),
          CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  require(!capture.is_invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  require(is_joined(capture, end), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

template <typename T>
void store_if_wanted(T* place, std::type_identity_t<T> value) {
  if (place != nullptr) *place = value;
}

}  // namespace
}  // namespace twinwarp::driver::graph

using namespace twinwarp::driver;
using namespace twinwarp::driver::graph;

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return with_graphs([&] {
    const FoundStream stream = stream_to_capture(handle, mode);
    capture_into(create_graph(), /*owns_graph=*/true, stream, mode, {});
  });
}

CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph, const CUgraphNode* after,
                                     const CUgraphEdgeData* data, size_t count, CUstreamCaptureMode mode) {
  return with_graphs([&] {
    const FoundStream stream = stream_to_capture(handle, mode);
    require(graph_at(graph).capture.expired(), CUDA_ERROR_ILLEGAL_STATE);
    Frontier frontier = frontier_of(graph_at(graph), after, data, count);
    capture_into(graph_at(graph), /*owns_graph=*/false, stream, mode, std::move(frontier));
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  return with_graphs([&] {
    const FoundStream stream = stream_of(handle);
    store_if_wanted(graph, nullptr);
    const std::shared_ptr<StreamCapture> capture = stream->capture;
    require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    if (capture->origin != stream->id) {
      capture->is_invalidated = true;
      return CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
    }
    const CUresult result = guarded([&] { check_end(*capture, sink_of(*stream).frontier); });
    const CUgraph captured = sink_of(*stream).graph;
    const bool owns_graph = sink_of(*stream).owns_graph;
    end_capture(*capture);
    graph_at(captured).capture.reset();
    if (result == CUDA_SUCCESS && graph != nullptr) {
      *graph = captured;
    } else if (owns_graph) {
      take_graph(captured);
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
    require(captures_blocking(stream).empty(), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    const StreamCapture* const capture = stream->capture.get();
    *status = capture == nullptr        ? CU_STREAM_CAPTURE_STATUS_NONE
              : capture->is_invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                        : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
    const Frontier& frontier = sink_of(*stream).frontier;
    const auto is_special = [](const CUgraphEdgeData& edge) { return edge.from_port != 0; };
    require(nodes == nullptr || data != nullptr || std::ranges::none_of(frontier.data, is_special),
            CUDA_ERROR_LOSSY_QUERY);
    store_if_wanted(id, capture->id);
    store_if_wanted(graph, sink_of(*stream).graph);
    store_if_wanted(nodes, frontier.nodes.data());
    store_if_wanted(data, frontier.data.data());
    store_if_wanted(count, frontier.nodes.size());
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
    require(!stream->capture->is_invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    Frontier given = frontier_of(graph_at(sink_of(*stream).graph), nodes, data, count);
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) {
      sink_of(*stream).frontier = std::move(given);
    } else {
      merge(sink_of(*stream).frontier, given);
    }
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return guarded([&] { std::swap(out(mode), thread_capture_mode()); });
}
