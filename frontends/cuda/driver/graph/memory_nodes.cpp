#include "frontends/cuda/driver/graph/memory_nodes.h"

#include <algorithm>

#include "frontends/cuda/driver/memory/graph_memory.h"
#include "frontends/cuda/driver/state/stream_capture.h"

namespace twinwarp::driver::graph {
namespace {

// An H100 reserves graph memory in multiples of this size.
constexpr std::size_t kReserveGranularity = 32 << 20;
// Bounds the search for a reusable block, so that building a graph takes linear time.
constexpr std::size_t kMaxSearchEdges = 256;

// The graph memory that launches have left allocated in a context, and its usage statistics.
struct GraphMemory {
  std::map<CUdeviceptr, std::shared_ptr<GraphBlock>> allocated;
  std::size_t allocated_bytes = 0, reserved = 0, used_high = 0, reserved_high = 0;

  void allocate(const std::shared_ptr<GraphBlock>& block) {
    if (allocated.emplace(block->memory.address(), block).second) allocated_bytes += block->memory.size();
    reserved = std::max(reserved, round_up(allocated_bytes, kReserveGranularity));
    used_high = std::max(used_high, reserved);
    reserved_high = std::max(reserved_high, reserved);
  }

  void free(const GraphBlock& block) {
    const std::size_t bytes = block.memory.size();
    allocated_bytes -= allocated.erase(block.memory.address()) * bytes;
  }
};

GraphMemory& memory_of(const GraphBlock& block) { return alive(block.context)->part<GraphMemory>(); }
bool is_allocated(const GraphBlock& block) { return memory_of(block).allocated.contains(block.memory.address()); }

// Never destroyed: a program's static destructors still call CUDA.
auto& blocks() {
  static auto& all = *new std::unordered_map<CUdeviceptr, std::weak_ptr<GraphBlock>>;
  return all;
}

std::shared_ptr<GraphBlock> find_graph_block(CUdeviceptr address) {
  const auto found = blocks().find(address);
  return found != blocks().end() ? found->second.lock() : nullptr;
}

std::shared_ptr<Context> context_on(CUdevice device) {
  platform()->limits(device);
  CUcontext handle = nullptr;
  cuCtxGetCurrent(&handle);
  const auto current = handle != nullptr ? current_context() : nullptr;
  return current && current->ordinal == device ? current : primary_context(device);
}

std::shared_ptr<GraphBlock> block_freed_before(std::vector<Edge> edges, const Context& context, std::size_t bytes) {
  for (std::size_t i = 0; i < edges.size() && i < kMaxSearchEdges; ++i) {
    const Node& node = *edges[i].node;
    const auto* const free = std::get_if<Free>(&node.work.detail);
    if (free != nullptr && free->block->freed_in_owner == node.handle && free->block->memory.size() >= bytes &&
        free->block->context.lock().get() == &context) {
      return free->block;
    }
    for (std::size_t k = 0; k < node.before.size() && edges.size() < kMaxSearchEdges; ++k)
      edges.push_back(node.before[k]);
  }
  return nullptr;
}

std::optional<Memory> deallocate(CUdeviceptr address) {
  std::shared_ptr<GraphBlock> block;  // Destroyed outside the lock, since a free may wait for the device.
  const auto lock = lock_graphs();
  block = find_graph_block(address);
  if (!block || block->context.expired()) return std::nullopt;
  require(is_allocated(*block));
  memory_of(*block).free(*block);
  return block->memory;
}

}  // namespace

Node& add_allocation_node(Graph& graph, const std::vector<Edge>& before, CUDA_MEM_ALLOC_NODE_PARAMS_v2& params) {
  const CUmemPoolProps& pool = params.poolProps;
  const auto access = array_of(params.accessDescs, params.accessDescCount);
  require(params.bytesize != 0 && pool.allocType == CU_MEM_ALLOCATION_TYPE_PINNED);
  require(pool.handleTypes == CU_MEM_HANDLE_TYPE_NONE && pool.location.type != CU_MEM_LOCATION_TYPE_INVALID);
  if (pool.location.type != CU_MEM_LOCATION_TYPE_DEVICE) refuse("a graph node that allocates host memory");
  require(static_cast<std::size_t>(pool.location.id) < platform()->devices.size());
  const auto context = context_on(pool.location.id);
  auto block = block_freed_before(before, *context, params.bytesize);
  if (!block) block = std::make_shared<GraphBlock>(context->device.allocate(params.bytesize), context, graph.handle);
  block->freed_in_owner = nullptr;
  params.dptr = block->memory.address();
  memory::set_graph_deallocator(deallocate);
  blocks()[params.dptr] = block;
  Allocate detail{{pool, nullptr, access.size(), params.bytesize, params.dptr}, {access.begin(), access.end()}, block};
  return add_node(graph, before, {std::move(detail)});
}

Node& add_free_node(Graph& graph, const std::vector<Edge>& before, CUdeviceptr address) {
  const auto block = find_graph_block(address);
  require(block && block->freed_in_owner == nullptr);
  const bool is_owner = block->owner == graph.handle;
  require(is_owner ? block->freed_elsewhere.empty() : block->freed_elsewhere.insert(graph.handle).second);
  Node& node = add_node(graph, before, {Free{block}});
  if (is_owner) block->freed_in_owner = node.handle;
  return node;
}

std::vector<Address> use_blocks(const std::vector<BlockUse>& uses, bool frees_first) {
  std::unordered_map<const GraphBlock*, bool> allocated;
  std::vector<Address> auto_freed;
  for (const auto& [block, allocates] : uses) {
    const auto [state, is_first_use] = allocated.try_emplace(block.get(), is_allocated(*block));
    if (is_first_use && state->second && allocates && frees_first) {
      auto_freed.push_back(block->memory.address());
    } else {
      require(state->second != allocates);
      state->second = allocates;
    }
  }
  for (const auto& [block, allocates] : uses) {
    allocates ? memory_of(*block).allocate(block) : memory_of(*block).free(*block);
  }
  return auto_freed;
}

}  // namespace twinwarp::driver::graph

using namespace twinwarp::driver;
using namespace twinwarp::driver::graph;

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* params) {
  return with_graphs([&] {
    const Allocate& detail = node_at(node).as<Allocate>();
    out(params) = detail.params;
    params->accessDescs = detail.access.data();
  });
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  return with_graphs([&] { out(address) = node_at(node).as<Free>().block->memory.address(); });
}

CUresult cuDeviceGraphMemTrim(CUdevice device) {
  return with_graphs([&] {
    auto& memory = context_on(device)->part<GraphMemory>();
    memory.reserved = round_up(memory.allocated_bytes, kReserveGranularity);
  });
}

// As on a GPU, memory counts as used until it is trimmed.
CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute which, void* value) {
  return with_graphs([&] {
    const auto& memory = context_on(device)->part<GraphMemory>();
    const cuuint64_t figures[] = {memory.reserved, memory.used_high, memory.reserved, memory.reserved_high};
    require(static_cast<size_t>(which) < std::size(figures));
    out(static_cast<cuuint64_t*>(value)) = figures[which];
  });
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute which, void* value) {
  return with_graphs([&] {
    auto& memory = context_on(device)->part<GraphMemory>();
    require(which == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH || which == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
    require(out(static_cast<cuuint64_t*>(value)) == 0);
    (which == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH ? memory.used_high : memory.reserved_high) = memory.reserved;
  });
}
