// The bundle file format. Only format.cpp sees the schema's generated types.
#pragma once

#include <string>
#include <vector>

#include "core/system/descriptor.h"
#include "twinwarp/build.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal::bundle {

struct VariableInfo {
  std::string name;
  std::string symbol;
  std::size_t module = 0;
};

// The extra state of a serialised Dispatcher. Its overloads are the bundle's kernels.
struct DispatcherInfo {
  std::string kernel;
  std::optional<LaunchConfig> config;
  bool may_compile = false;
  // Include folders and `on_warning` are not stored. The libraries come back as one, and their callbacks as names.
  BuildOptions options;
  std::vector<Source> sources;
  std::optional<std::uint64_t> threads;      // From `forall`; it decides the grid and the block.
  std::map<std::string, std::string> calls;  // Maps a call's argument types to the signature that it resolved to.
};

// The views refer to `file`, or, before encoding, to strings that the builder owns.
struct BundleState {
  system::SharedBytes file;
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

// Encodes the state into a self-contained bundle.
Bundle encode_bundle(const BundleState& bundle);

// Returns a cache key for the options. It covers the libraries by name and content, and the include folders by path.
std::string fingerprint(const BuildOptions& options);

// Verifies the checksum and the structure, and then validates the field values. Messages call the file `name`.
BundleState decode_bundle(system::SharedBytes file, std::string_view name);

}  // namespace twinwarp::internal::bundle
