// Peer access.
#include "frontends/cuda/runtime/state/entry.h"

namespace twinwarp::cudart::memory {
namespace {

// The context is never released, like the runtime's other primary contexts.
CUcontext context_of_peer(int peer) {
  CUcontext context = nullptr;
  check(cuDevicePrimaryCtxRetain(&context, peer));
  return context;
}

}  // namespace
}  // namespace twinwarp::cudart::memory

using namespace twinwarp::cudart;
using namespace twinwarp::cudart::memory;

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return with_driver([&] { return cuDeviceCanAccessPeer(can, device, peer); });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return in_context([&] { return cuCtxEnablePeerAccess(context_of_peer(peer), flags); });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return in_context([&] { return cuCtxDisablePeerAccess(context_of_peer(peer)); });
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int from, int to) {
  return with_driver(
      [&] { return cuDeviceGetP2PAttribute(value, static_cast<CUdevice_P2PAttribute>(attribute), from, to); });
}
