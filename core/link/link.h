// Links translation units into one module.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/link/piece.h"
#include "ptx/syntax/architecture.h"

namespace twinwarp::internal::link {

struct LinkedModule {
  std::string ptx;  // Without the GPU-only kernels.
  std::map<ptx::Architecture, std::string> cubins;
  std::vector<KernelInfo> kernels;
  std::set<std::string> variables;  // Their symbols.
  std::set<std::string> tools;
  std::string log;
};

// Whether the driver defines the symbol.
bool is_system_call(std::string_view symbol);
// Whether the driver or the device runtime defines the symbol. The simulator defines those too.
bool is_supplied_at_load(std::string_view symbol);

// Who makes the choices that can change what a kernel does: FMA contraction, and where an unlock stands.
enum class Choices {
  kSettled,      // The PTX leaves none, so both backends agree by construction.
  kLeftToPtxas,  // As with NVIDIA's own linker.
};

enum class Cubins {
  kAlways,
  kOnlyIfNeeded,  // If a driver can compile the PTX alone, ptxas only validates it.
};

// `oldest` is what sources were compiled for. With no `architectures`, there is one cubin: for `oldest`, or for the
// PTX's target if that is newer.
LinkedModule link_pieces(std::vector<Piece> pieces, const ptx::Architecture& oldest,
                         std::set<ptx::Architecture> architectures, const BuildOptions& options, Choices choices,
                         Cubins cubins = Cubins::kAlways);

}  // namespace twinwarp::internal::link
