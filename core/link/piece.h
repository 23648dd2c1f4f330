// Link inputs, cut down to what was once one translation unit.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/bundle/architecture.h"
#include "ptx/edit/link.h"
#include "ptx/syntax/module.h"
#include "twinwarp/build.h"

namespace twinwarp::internal {

// It has at least one form of code. Its cubins are kept only if it has no other.
struct Piece {
  std::string name;  // With no folder: "a.cu", "libm.a(sin.o)".
  std::string ptx;
  std::string lto_ir;                 // Perhaps inside a fatbin.
  std::map<int, std::string> cubins;  // By architecture.
  ptx::Interface interface;           // Empty if it has only LTO-IR.
  bool optional = false;              // A member of an archive, which is linked only if it is needed.
};

// Throws if `text` is not valid PTX, which messages then call `label`.
ptx::Module parse_ptx(std::string_view text, const std::string& label);
Piece ptx_piece(std::string name, std::string text, const std::string& label);

// Of LTO-IR, a cubin, a fatbin, an object or an archive. Of several PTX forms it takes the newest that `oldest` runs.
std::vector<Piece> unpack(const Source& source, const Architecture& oldest);

}  // namespace twinwarp::internal
