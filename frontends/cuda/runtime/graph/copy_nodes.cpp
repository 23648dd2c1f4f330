// Copy nodes, in each of the runtime's four ways to describe a copy.
#include "frontends/cuda/runtime/memory/copy.h"
#include "frontends/cuda/runtime/state/driver_types.h"
#include "frontends/cuda/runtime/state/registry.h"
#include "frontends/cuda/runtime/texture/array.h"

namespace twinwarp::cudart::graph {
namespace {

// Each description is a lambda that returns the parameters, so that its validation runs inside the guard.
auto box(const cudaMemcpy3DParms* params) {
  return [=] { return out(params); };
}

auto row(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return [=] {
    return cudaMemcpy3DParms{.srcPtr = {const_cast<void*>(from), bytes, bytes, 1},
                             .dstPtr = {to, bytes, bytes, 1},
                             .extent = {bytes, 1, 1},
                             .kind = kind};
  };
}

void* symbol_address(const void* symbol, size_t offset, size_t bytes, cudaMemcpyKind kind, cudaMemcpyKind with_host) {
  const Variable variable = variable_of(symbol);
  require(offset <= variable.bytes && bytes <= variable.bytes - offset);
  require(kind == with_host || kind >= cudaMemcpyDeviceToDevice, cudaErrorInvalidMemcpyDirection);
  return reinterpret_cast<void*>(variable.address + offset);
}

auto to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return [=] { return row(symbol_address(symbol, offset, bytes, kind, cudaMemcpyHostToDevice), from, bytes, kind)(); };
}

auto from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return [=] { return row(to, symbol_address(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost), bytes, kind)(); };
}

cudaError_t add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count, auto describe) {
  return in_context([&] {
    const CUDA_MEMCPY3D copy = memory::to_driver(describe());
    return cuGraphAddMemcpyNode(node, graph, after, count, &copy, current_context());
  });
}

cudaError_t set(cudaGraphNode_t node, auto describe) {
  return in_context([&] {
    const CUDA_MEMCPY3D copy = memory::to_driver(describe());
    return cuGraphMemcpyNodeSetParams(node, &copy);
  });
}

cudaError_t set(cudaGraphExec_t exec, cudaGraphNode_t node, auto describe) {
  return in_context([&] {
    const CUDA_MEMCPY3D copy = memory::to_driver(describe());
    return cuGraphExecMemcpyNodeSetParams(exec, node, &copy, current_context());
  });
}

cudaMemcpyKind kind_of(const CUDA_MEMCPY3D& copy) {
  if (copy.srcMemoryType == CU_MEMORYTYPE_UNIFIED || copy.dstMemoryType == CU_MEMORYTYPE_UNIFIED) {
    return cudaMemcpyDefault;
  }
  const bool to_host = copy.dstMemoryType == CU_MEMORYTYPE_HOST;
  if (copy.srcMemoryType == CU_MEMORYTYPE_HOST) return to_host ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
  return to_host ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

// Converts one endpoint of a copy. Returns the element size in which its position is counted.
size_t read_end(CUmemorytype type, const void* host, CUdeviceptr device, CUarray array, cudaPitchedPtr& memory,
                cudaArray_t& runtime_array) {
  if (type == CU_MEMORYTYPE_ARRAY) return texture::element_bytes(runtime_array = reinterpret_cast<cudaArray_t>(array));
  memory.ptr = type == CU_MEMORYTYPE_HOST ? const_cast<void*>(host) : reinterpret_cast<void*>(device);
  return 1;
}

cudaMemcpy3DParms to_runtime(const CUDA_MEMCPY3D& c) {
  cudaMemcpy3DParms made{.srcPtr = {nullptr, c.srcPitch, c.WidthInBytes, c.srcHeight},
                         .dstPtr = {nullptr, c.dstPitch, c.WidthInBytes, c.dstHeight},
                         .kind = kind_of(c)};
  const size_t from = read_end(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, made.srcPtr, made.srcArray);
  const size_t to = read_end(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, made.dstPtr, made.dstArray);
  made.srcPos = {c.srcXInBytes / from, c.srcY, c.srcZ};
  made.dstPos = {c.dstXInBytes / to, c.dstY, c.dstZ};
  made.extent = {c.WidthInBytes / (from > to ? from : to), c.Height, c.Depth};
  return made;
}

}  // namespace
}  // namespace twinwarp::cudart::graph

using namespace twinwarp::cudart;
using namespace twinwarp::cudart::graph;

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* params) {
  return in_context([&] {
    CUDA_MEMCPY3D copy;
    check(cuGraphMemcpyNodeGetParams(node, &copy));
    out(params) = to_runtime(copy);
  });
}

#define TWINWARP_DEFINE_COPY_CALLS(form, description, ...)                                                             \
  cudaError_t cudaGraphAddMemcpyNode##form(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,     \
                                           size_t count, __VA_ARGS__) {                                                \
    return add(node, graph, after, count, description);                                                                \
  }                                                                                                                    \
  cudaError_t cudaGraphMemcpyNodeSetParams##form(cudaGraphNode_t node, __VA_ARGS__) { return set(node, description); } \
  cudaError_t cudaGraphExecMemcpyNodeSetParams##form(cudaGraphExec_t exec, cudaGraphNode_t node, __VA_ARGS__) {        \
    return set(exec, node, description);                                                                               \
  }

TWINWARP_DEFINE_COPY_CALLS(, box(params), const cudaMemcpy3DParms* params)
TWINWARP_DEFINE_COPY_CALLS(1D, row(to, from, bytes, kind), void* to, const void* from, size_t bytes,
                           cudaMemcpyKind kind)
TWINWARP_DEFINE_COPY_CALLS(ToSymbol, to_symbol(symbol, from, bytes, offset, kind), const void* symbol, const void* from,
                           size_t bytes, size_t offset, cudaMemcpyKind kind)
TWINWARP_DEFINE_COPY_CALLS(FromSymbol, from_symbol(to, symbol, bytes, offset, kind), void* to, const void* symbol,
                           size_t bytes, size_t offset, cudaMemcpyKind kind)
