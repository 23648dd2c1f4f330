// The bytes of a bundle. Only format.cpp sees the schema's generated types.
#pragma once

#include <string>
#include <vector>

#include "core/system/descriptor.h"
#include "twinwarp/build.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal {

struct VariableInfo {
  std::string name;
  std::string symbol;
  std::size_t module = 0;
};

// What makes a bundle a dispatcher. Its overloads are the bundle's kernels.
struct DispatcherInfo {
  std::string kernel;
  std::optional<LaunchConfig> config;
  bool may_compile = false;
  // Include folders and `on_warning` are not stored. The libraries come back as one, and their callbacks as names.
  BuildOptions options;
  std::vector<Source> sources;
  std::optional<std::uint64_t> threads;      // From `forall`; it decides the grid and the block.
  std::map<std::string, std::string> calls;  // From the types of a call's arguments to the signature that it went to.
};

// The views refer to `file`, or for a bundle that is yet to be encoded, to what its builder holds.
struct BundleState {
  SharedBytes file;
  std::vector<ModuleInfo> modules;
  std::vector<KernelInfo> kernels;
  std::vector<VariableInfo> variables;
  std::vector<std::string_view> options;
  std::vector<std::string_view> tools;
  std::vector<std::string_view> callbacks;
  std::vector<std::string_view> extensions;
  std::map<int, std::string> error_messages;
  std::optional<DispatcherInfo> dispatcher;
};

// Encodes it, into a bundle that refers to nothing else.
Bundle seal(const BundleState& bundle);

// Bytes that differ whenever the options would give another bundle from the same files. It covers the libraries by
// name and content, and the include folders by path.
std::string fingerprint(const BuildOptions& options);

// Checks the checksum, the structure, and then the sense. Messages call the file `name`.
BundleState decode_bundle(SharedBytes file, std::string_view name);

}  // namespace twinwarp::internal
