// Graph memory nodes. A block is allocated when its node is created, since the address is fixed from then on. A launch
// only marks blocks as allocated or free.
#pragma once

#include <set>

#include "frontends/cuda/driver/graph/graph.h"

namespace twinwarp::driver::graph {

struct GraphBlock {
  Memory memory;
  std::weak_ptr<Context> context;
  CUgraph owner;
  CUgraphNode freed_in_owner = nullptr;  // Nodes that depend on this free node may reuse the block.
  std::set<CUgraph> freed_elsewhere{};
};

// Sets `params.dptr`.
Node& add_allocation_node(Graph& graph, const std::vector<Edge>& before, CUDA_MEM_ALLOC_NODE_PARAMS_v2& params);
Node& add_free_node(Graph& graph, const std::vector<Edge>& before, CUdeviceptr address);

struct BlockUse {
  std::shared_ptr<GraphBlock> block;
  bool allocates;
};

// Applies a launch's allocations and frees in order. Fails, and changes nothing, if a block is in the wrong state.
// Returns the blocks that `frees_first` has freed.
std::vector<Address> use_blocks(const std::vector<BlockUse>& uses, bool frees_first);

}  // namespace twinwarp::driver::graph
