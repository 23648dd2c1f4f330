// What becomes of each call while a capture is under way.
#include <algorithm>
#include <utility>

#include "frontends/driver/callback.h"
#include "frontends/driver/graph/memory_nodes.h"
#include "frontends/driver/graph/recording.h"

namespace twinwarp::driver {
namespace {

// So that a program that is not capturing takes no lock.
std::atomic<int> captures_alive = 0;

// Never destroyed: a program's static destructors still call CUDA.
auto& captures() {
  static auto& all = *new std::vector<std::weak_ptr<Capture>>;
  return all;
}

using Captures = std::vector<std::shared_ptr<Capture>>;

Captures captures_where(auto holds) {
  Captures found;
  for (const auto& known : captures()) {
    if (auto capture = known.lock(); capture && holds(*capture)) found.push_back(std::move(capture));
  }
  return found;
}

Captures captures_in(const Context& context, bool blocking_only) {
  return captures_where([&](const Capture& capture) {
    return std::ranges::any_of(capture.streams, [&](const auto& member) {
      const auto stream = member.second.lock();
      return member.first == context.id && stream && !(blocking_only && stream->flags == CU_STREAM_NON_BLOCKING);
    });
  });
}

void spoil(const Captures& spoilt, CUresult why) {
  for (const auto& capture : spoilt) capture->is_spoilt = true;
  require(spoilt.empty(), why);
}

[[noreturn]] void spoil(Capture& capture, CUresult why) {
  capture.is_spoilt = true;
  fail(why);
}

// Runs `body` if the stream is capturing. Any failure spoils the capture.
bool if_capturing(const FoundStream& stream, auto body) {
  if (captures_alive == 0) return false;
  const auto lock = lock_graphs();
  spoil(captures_in_the_way_of(stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (!stream->capture) return false;
  try {
    body(*stream->capture);
  } catch (...) {
    stream->capture->is_spoilt = true;
    throw;
  }
  return true;
}

void require_unspoilt(const Capture& capture) { require(!capture.is_spoilt, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED); }

// `add` takes the graph and the edges that lead to the new node, and gives that node, or null if there is none.
bool extend(const FoundStream& stream, bool is_kernel, auto add) {
  return if_capturing(stream, [&](const Capture& capture) {
    require_unspoilt(capture);
    Graph& graph = graph_at(capture.graph);
    auto& [nodes, data] = stream->frontier;
    if (const Node* node = add(graph, edges_from(graph, nodes.data(), data.data(), nodes.size(), is_kernel))) {
      nodes.assign(1, node->handle);
      data.assign(1, {});
    }
  });
}

bool capture_work(const FoundStream& stream, const auto& detail, bool is_nothing = false) {
  return extend(stream, /*is_kernel=*/false, [&](Graph& graph, const std::vector<Edge>& before) {
    return is_nothing ? nullptr : &add_node(graph, before, {detail, stream.context});
  });
}

void join(const FoundStream& stream, std::shared_ptr<Capture> capture) {
  capture->streams.emplace_back(stream.context->id, stream.object);
  stream->capture = std::move(capture);
}

}  // namespace

Capture::Capture(CUgraph graph, bool owns_graph, CUstreamCaptureMode mode, const FoundStream& origin)
    : graph(graph), owns_graph(owns_graph), mode(mode), origin(origin->id) {
  ++captures_alive;
}

Capture::~Capture() { --captures_alive; }

void begin_capture(const FoundStream& stream, std::shared_ptr<Capture> capture, Frontier frontier) {
  std::erase_if(captures(), [](const auto& known) { return known.expired(); });
  captures().push_back(capture);
  graph_at(capture->graph).capture = capture;
  stream->frontier = std::move(frontier);
  join(stream, std::move(capture));
}

void end_capture(Capture& capture) {
  for (const auto& [context, member] : std::exchange(capture.streams, {})) {
    if (const auto stream = member.lock()) {
      stream->capture.reset();
      stream->frontier = {};
    }
  }
}

void leave_capture(StreamObject& stream) {
  const auto lock = lock_graphs();
  const std::shared_ptr<Capture> capture = std::move(stream.capture);
  if (capture && capture->origin == stream.id) end_capture(*capture);
}

void merge(Frontier& frontier, const Frontier& more) {
  for (std::size_t i = 0; i < more.nodes.size(); ++i) {
    if (std::ranges::find(frontier.nodes, more.nodes[i]) != frontier.nodes.end()) continue;
    frontier.nodes.push_back(more.nodes[i]);
    frontier.data.push_back(more.data[i]);
  }
}

Captures captures_in_the_way_of(const FoundStream& stream) {
  return stream->is_legacy ? captures_in(*stream.context, /*blocking_only=*/true) : Captures();
}

CUstreamCaptureMode& thread_capture_mode() {
  thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return mode;
}

bool capture(const FoundStream& stream, const Launch& launch) {
  return extend(stream, /*is_kernel=*/true, [&](Graph& graph, std::vector<Edge> before) {
    const auto early = get_hint(launch.attributes, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    for (Edge& edge : before) {
      if (early.programmaticStreamSerializationAllowed != 0 && edge.node->work.type() == CU_GRAPH_NODE_TYPE_KERNEL) {
        edge.data = {CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
      }
    }
    Node& node = add_node(graph, before, {launch, stream.context});
    // The launch's own attributes come first, and so count for more than the stream's.
    std::vector<CUlaunchAttribute>& attributes = node.as<Launch>().attributes;
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_PRIORITY, .value = {.priority = stream->priority}});
    attributes.insert(attributes.end(), stream->hints.begin(), stream->hints.end());
    return &node;
  });
}

bool capture(const FoundStream& stream, const CUDA_MEMCPY3D& copy) {
  return capture_work(stream, copy, copy.WidthInBytes == 0 || copy.Height == 0 || copy.Depth == 0);
}

bool capture(const FoundStream& stream, const CUDA_MEMSET_NODE_PARAMS& fill) {
  return capture_work(stream, fill, fill.width == 0 || fill.height == 0);
}

bool capture(const FoundStream& stream, std::span<const CUstreamBatchMemOpParams> operations) {
  return capture_work(stream, Batch{{operations.begin(), operations.end()}});
}

bool capture(const FoundStream& stream, const CUDA_HOST_NODE_PARAMS& call) { return capture_work(stream, call); }
bool capture(const FoundStream& stream, const EventRecord& record) { return capture_work(stream, record); }
bool capture(const FoundStream& stream, const EventWait& wait) { return capture_work(stream, wait); }

bool capture_free(const FoundStream& stream, CUdeviceptr address) {
  return extend(stream, /*is_kernel=*/false,
                [&](Graph& graph, const std::vector<Edge>& before) { return &add_free(graph, before, address); });
}

std::optional<CUdeviceptr> capture_allocation(const FoundStream& stream, std::size_t bytes, CUmemLocation location) {
  CUDA_MEM_ALLOC_NODE_PARAMS_v2 params{.poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location},
                                       .bytesize = bytes};
  const bool is_captured = extend(stream, /*is_kernel=*/false, [&](Graph& graph, const std::vector<Edge>& before) {
    return bytes != 0 ? &add_allocation(graph, before, params) : nullptr;
  });
  return is_captured ? std::optional(params.dptr) : std::nullopt;
}

bool capture_record(const FoundStream& stream, EventObject& event) {
  return if_capturing(stream, [&](const Capture& capture) {
    require_unspoilt(capture);
    event.capture = stream->capture;
    event.frontier = stream->frontier;
    event.is_captured = true;
  });
}

bool capture_wait(const FoundStream& stream, const EventObject& event) {
  if (captures_alive == 0 && !event.is_captured) return false;
  const auto lock = lock_graphs();
  const auto source = event.is_captured ? event.capture.lock() : nullptr;
  const bool is_usable = source && !source->is_spoilt;
  const bool is_capturing = if_capturing(stream, [&](const Capture& capture) {
    require_unspoilt(capture);
    if (!event.is_captured) {
      require(!event.was_recorded, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
      return;
    }
    require(is_usable);
    if (source.get() != &capture) spoil(*source, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    merge(stream->frontier, event.frontier);
  });
  if (is_capturing || !event.is_captured) return is_capturing;
  require(is_usable);
  if (stream->is_legacy) spoil(*source, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  stream->frontier = event.frontier;
  join(stream, source);
  return true;
}

void forbid_captured(const EventObject& event, bool spoils) {
  if (!event.is_captured) return;
  const auto lock = lock_graphs();
  const auto capture = event.capture.lock();
  require(capture != nullptr);
  capture->is_spoilt |= spoils;
  fail(CUDA_ERROR_CAPTURED_EVENT);
}

void forbid_by_capture_mode() {
  const CUstreamCaptureMode mode = thread_capture_mode();
  if (captures_alive == 0 || mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  const auto lock = lock_graphs();
  const auto forbids = [&](const Capture& capture) {
    if (capture.thread == std::this_thread::get_id()) return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
  };
  spoil(captures_where(forbids), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void forbid_unsafe_call_in_capture() {
  forbid_in_callback();
  forbid_by_capture_mode();
}

void forbid_wait_for_capture(Context& context) {
  forbid_in_callback();
  if (captures_alive == 0) return;
  const auto lock = lock_graphs();
  spoil(captures_in(context, /*blocking_only=*/false), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void forbid_capture(const FoundStream& stream) {
  if_capturing(stream, [](const Capture&) { fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED); });
}

void spoil_capture(const FoundStream& stream) noexcept {
  if (!stream->is_legacy) guarded([&] { forbid_capture(stream); });
}

}  // namespace twinwarp::driver
