// Memory that graphs allocate. A node's block is taken when the node is made, since its address is fixed from then on.
// A launch only marks blocks as allocated or free.
#pragma once

#include <set>

#include "frontends/driver/graph/graph.h"

namespace twinwarp::driver {

struct GraphBlock {
  Memory memory;
  std::weak_ptr<Context> context;
  CUgraph owner;
  CUgraphNode freed_in_owner = nullptr;  // Nodes after that one may take the block again.
  std::set<CUgraph> freed_elsewhere{};
};

// Fills in the address.
Node& add_allocation(Graph& graph, const std::vector<Edge>& before, CUDA_MEM_ALLOC_NODE_PARAMS_v2& params);
Node& add_free(Graph& graph, const std::vector<Edge>& before, CUdeviceptr address);

struct BlockUse {
  std::shared_ptr<GraphBlock> block;
  bool allocates;
};

// Applies a launch's uses, in order. It fails, and changes nothing, if one finds its block in the wrong state.
void use_blocks(const std::vector<BlockUse>& uses, bool frees_first);

}  // namespace twinwarp::driver
