#pragma once

#include <string>
#include <vector>

#include "core/link/piece.h"

namespace twinwarp::internal {

// The pieces that take part in a link, each as PTX or as cubins: the archive members that are needed, and one piece
// for all that is optimised as LTO-IR. A symbol that is defined twice throws. It tells `log` what it did.
std::vector<Piece> resolve(std::vector<Piece> pieces, const Architecture& oldest, const BuildOptions& options,
                           std::string& log);

// One piece in place of all that have LTO-IR, of which there must be some. `flags` go to nvJitLink.
Piece optimize_across(const std::vector<Piece>& pieces, const Architecture& architecture, const BuildOptions& options,
                      std::vector<std::string> flags);

}  // namespace twinwarp::internal
