// The bytes of a bundle. Only format.cpp sees the schema's generated types.
#pragma once

#include <string>
#include <vector>

#include "support/files.h"
#include "twinwarp/bundle.h"

namespace twinwarp::internal {

struct VariableInfo {
  std::string name;
  std::string symbol;
  std::size_t module = 0;
};

// The views refer to `file`, or for a bundle that is yet to be encoded, to what its builder holds.
struct BundleState {
  SharedBytes file;
  std::vector<ModuleInfo> modules;
  std::vector<KernelInfo> kernels;
  std::vector<VariableInfo> variables;
  std::vector<std::string_view> options;
  std::vector<std::string_view> tools;
};

SharedBytes encode_bundle(const BundleState& bundle);

// Checks the checksum, the structure, and then the sense. Messages call the file `name`.
BundleState decode_bundle(SharedBytes file, std::string_view name);

}  // namespace twinwarp::internal
