// Peer access.
#include <set>

#include "frontends/cuda/driver/memory/virtual_memory.h"

namespace twinwarp::driver::memory {
namespace {

// A context part: the ids of the contexts that it has peer access to.
struct Peers {
  std::mutex mutex;
  std::set<std::uintptr_t> enabled;
};

bool can_access(CUdevice device, CUdevice peer) {
  platform()->limits(device);
  platform()->limits(peer);
  return device != peer && virtual_memory().can_reach(device, peer);
}

void set_peer_access(Context& context, CUcontext handle, bool enabled) {
  require(handle != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  const auto peer = context_of(handle);
  require(!enabled || can_access(context.ordinal, peer->ordinal), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  auto& peers = context.part<Peers>();
  const std::lock_guard lock(peers.mutex);
  require(peers.enabled.contains(peer->id) != enabled,
          enabled ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED : CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
  internal::raw::set_peer_access(context.device, peer->device, enabled);
  if (peers.enabled.erase(peer->id) == 0) peers.enabled.insert(peer->id);
}

}  // namespace
}  // namespace twinwarp::driver::memory

using namespace twinwarp::driver;
using namespace twinwarp::driver::memory;

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return guarded([&] { out(can) = can_access(device, peer) ? 1 : 0; });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return in_context([&](Context& context) {
    require(flags == 0);
    set_peer_access(context, peer, true);
  });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return in_context([&](Context& context) { set_peer_access(context, peer, false); });
}

// Peers are reported as if NVLink connected them.
CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute attribute, CUdevice from, CUdevice to) {
  return guarded([&] {
    const bool can = can_access(from, to);
    require(from != to, CUDA_ERROR_INVALID_DEVICE);
    require(attribute >= CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK &&
            attribute <= CU_DEVICE_P2P_ATTRIBUTE_ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED);
    const bool is_given = attribute == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED ||
                          attribute == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED;
    out(value) = can && is_given ? 1 : 0;
  });
}
