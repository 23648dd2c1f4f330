// Splits link inputs into their translation units.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ptx/edit/link.h"
#include "ptx/syntax/architecture.h"
#include "ptx/syntax/module.h"
#include "twinwarp/build.h"

namespace twinwarp::internal::link {

// One translation unit, in at least one form. Its cubins are kept only if it has no other form.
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

// Splits LTO-IR, a cubin, a fatbin, an object or an archive. Of several PTX forms, it takes the newest that runs on
// `oldest`.
std::vector<Piece> unpack(const Source& source, const ptx::Architecture& oldest);

}  // namespace twinwarp::internal::link
