#include "frontends/cuda/driver/memory/graph_memory.h"

#include <atomic>

#include "frontends/cuda/driver/state/host_function.h"

namespace twinwarp::driver::memory {

namespace {

std::atomic<GraphDeallocator> graph_deallocator = nullptr;

}  // namespace

void set_graph_deallocator(GraphDeallocator deallocator) { graph_deallocator = deallocator; }

std::optional<Memory> free_graph_memory(CUdeviceptr address) {
  forbid_in_callback();
  const GraphDeallocator deallocator = graph_deallocator;
  return deallocator != nullptr ? deallocator(address) : std::nullopt;
}

}  // namespace twinwarp::driver::memory
