// The runtime as the CUDA driver API sees it: images with no bundle, parameters with no types, and bare addresses.
#pragma once

#include "twinwarp/device.h"

namespace twinwarp::internal {

// `image` is a fatbin, a fatbin's wrapper, a cubin, or PTX that ends in a NUL. It is copied. The module's kernels and
// variables are found by symbol, and a missing one throws kNotFound.
TWINWARP_API Module load_image(const Device& device, const void* image);

// What the kernel's source says of clusters.
struct ClusterRule {
  std::optional<Dim3> shape;
  bool is_needed = false;
};
TWINWARP_API ClusterRule cluster_rule(const Kernel& kernel);
// The share of the cache that is to be shared memory, or -1. Only occupancy shows it.
TWINWARP_API void prefer_carveout(const Kernel& kernel, int percent);
// Of up to 16 blocks, in place of 8.
TWINWARP_API void allow_large_clusters(const Kernel& kernel, bool allowed);

// `parameters[i]` points to the value of parameter i.
TWINWARP_API std::vector<std::byte> pack_parameters(const Kernel& kernel, void* const* parameters);
// As a GPU does, it takes too few bytes, and throws if there are none or too many.
TWINWARP_API std::vector<std::byte> pack_parameters(const Kernel& kernel, Bytes parameters);
// Throws what a launch would throw for its configuration.
TWINWARP_API void check_launch(const Kernel& kernel, const LaunchConfig& config);
// `parameters` is laid out as the kernel's offsets say.
TWINWARP_API void launch_packed(const Kernel& kernel, const Stream& stream, const LaunchConfig& config,
                                Bytes parameters);
inline void launch_pointers(const Kernel& kernel, const Stream& stream, const LaunchConfig& config,
                            void* const* parameters) {
  launch_packed(kernel, stream, config, pack_parameters(kernel, parameters));
}

// These do not wait for the stream. Either end may be pageable host memory, which is done with when the call returns.
// A range that starts in an allocation and runs past its end throws kInvalidValue.
TWINWARP_API void copy(const Stream& stream, Address to, Address from, std::size_t bytes);
// `pattern` has 1, 2 or 4 bytes, and is written `count` times.
TWINWARP_API void fill(const Stream& stream, Address to, Bytes pattern, std::size_t count);

// `which` is CUDA's CUlimit for the stack, the printf buffer or the heap.
TWINWARP_API std::uint64_t limit(const Device& device, unsigned which);
TWINWARP_API void set_limit(const Device& device, unsigned which, std::uint64_t bytes);

// The live allocation that holds `address`.
TWINWARP_API std::optional<Memory> find_memory(const Device& device, Address address);

}  // namespace twinwarp::internal
