// From pieces to one module.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/link/piece.h"

namespace twinwarp::internal {

struct LinkedModule {
  std::string ptx;  // It lacks the kernels that are GPU-only.
  std::map<Architecture, std::string> cubins;
  std::vector<KernelInfo> kernels;
  std::set<std::string> variables;  // Their symbols.
  std::set<std::string> tools;
  std::string log;
};

// Whether the driver defines it.
bool is_system_call(std::string_view symbol);
// Whether the driver or the device runtime defines it, as the simulator does in their place.
bool is_supplied_at_load(std::string_view symbol);

enum class Contraction {
  kExplicit,     // The PTX says what is fused, so both backends agree by construction.
  kLeftToPtxas,  // As NVIDIA's own linker would have it.
};

// `oldest` is what sources were compiled for. With no `architectures`, there is one cubin: for `oldest`, or for the
// PTX's target if that is newer.
LinkedModule link(std::vector<Piece> pieces, const Architecture& oldest, std::set<Architecture> architectures,
                  const BuildOptions& options, Contraction contraction);

}  // namespace twinwarp::internal
