// The runtime as the CUDA driver API sees it: images with no bundle, parameters with no types, and bare addresses.
#pragma once

#include "twinwarp/device.h"

namespace twinwarp::internal::raw {

// Copies and loads `image`: a fatbin, a fatbin wrapper, a cubin, or NUL-terminated PTX. The module's kernels and
// variables are looked up by symbol, and a missing one throws kNotFound.
TWINWARP_API Module load_image(const Device& device, const void* image);

// The kernel's cluster directives.
struct ClusterRule {
  std::optional<Dim3> shape;
  bool is_needed = false;
};
TWINWARP_API ClusterRule cluster_rule(const Kernel& kernel);
// Sets the preferred shared memory carveout, or -1 for none. It affects only occupancy.
TWINWARP_API void prefer_carveout(const Kernel& kernel, int percent);
// Allows clusters of up to 16 blocks, instead of 8.
TWINWARP_API void allow_large_clusters(const Kernel& kernel, bool allowed);

// `parameters[i]` points to the value of parameter i.
TWINWARP_API std::vector<std::byte> pack_parameters(const Kernel& kernel, void* const* parameters);
// Like a GPU, this accepts too few bytes, and throws if there are none or too many.
TWINWARP_API std::vector<std::byte> pack_parameters(const Kernel& kernel, Bytes parameters);
// Validates the configuration as a launch would.
TWINWARP_API void check_launch(const Kernel& kernel, const LaunchConfig& config);
// `parameters` is laid out as the kernel's offsets say.
TWINWARP_API void launch_packed(const Kernel& kernel, const Stream& stream, const LaunchConfig& config,
                                Bytes parameters);

// Asynchronous. Either side may be pageable host memory, which the caller may reuse as soon as the call returns. A
// range that starts in an allocation and overruns it throws kInvalidValue.
TWINWARP_API void copy(const Stream& stream, Address to, Address from, std::size_t bytes);
// `pattern` has 1, 2 or 4 bytes, and is written `count` times.
TWINWARP_API void fill(const Stream& stream, Address to, Bytes pattern, std::size_t count);

// `which` is CUDA's CUlimit for the stack, the printf buffer or the heap.
TWINWARP_API std::uint64_t limit(const Device& device, unsigned which);
TWINWARP_API void set_limit(const Device& device, unsigned which, std::uint64_t bytes);

// Returns the live allocation that contains `address`.
TWINWARP_API std::optional<Memory> find_memory(const Device& device, Address address);

}  // namespace twinwarp::internal::raw
