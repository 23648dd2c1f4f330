// What the other families of calls ask of stream capture.
#pragma once

#include <span>

#include "frontends/driver/module/launch.h"
#include "frontends/driver/stream.h"

namespace twinwarp::driver {

// Each takes work that has been checked, and gives false unless the stream is capturing. It fails where a capture
// forbids the stream's use, as that of the legacy stream.
bool capture(const FoundStream& stream, const Launch& launch);
bool capture(const FoundStream& stream, const CUDA_MEMCPY3D& copy);
bool capture(const FoundStream& stream, const CUDA_MEMSET_NODE_PARAMS& fill);
bool capture(const FoundStream& stream, std::span<const CUstreamBatchMemOpParams> operations);
bool capture_free(const FoundStream& stream, CUdeviceptr address);
std::optional<CUdeviceptr> capture_allocation(const FoundStream& stream, std::size_t bytes, CUmemLocation location);

// Frees what a graph's launch left allocated, with no wait. False for any other address.
bool free_graph_memory(CUdeviceptr address);

// Each fails, and spoils the capture, if one under way forbids the call.
void forbid_unsafe_call_in_capture();            // Such as cuMemAlloc and cuMemFree.
void forbid_wait_for_capture(Context& context);  // A wait for the whole context.
void forbid_capture(const FoundStream& stream);  // Work that a graph cannot hold.

// For a call on the stream that has failed, as a launch with a wrong shape: the graph would lack its work.
void spoil_capture(const FoundStream& stream) noexcept;

}  // namespace twinwarp::driver
