#pragma once

#include <string>
#include <vector>

#include "core/link/piece.h"
#include "ptx/syntax/architecture.h"

namespace twinwarp::internal::link {

// Selects the inputs of a link, each as PTX or as cubins: the archive members that are needed, and one piece for all
// the optimised LTO-IR. Throws if a symbol is defined twice. Appends its decisions to `log`.
std::vector<Piece> resolve(std::vector<Piece> pieces, const ptx::Architecture& oldest, const BuildOptions& options,
                           std::string& log);

// Runs link-time optimisation on the pieces that have LTO-IR, of which there must be some. `flags` go to nvJitLink.
Piece optimize_across(const std::vector<Piece>& pieces, const ptx::Architecture& architecture,
                      const BuildOptions& options, std::vector<std::string> flags);

}  // namespace twinwarp::internal::link
