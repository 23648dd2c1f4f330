// Links that a program requests at run time.
#include "core/compile/source.h"
#include "core/link/link.h"
#include "core/raw/image.h"
#include "ptx/parser/header.h"
#include "support/text.h"

namespace twinwarp::internal::raw {
namespace {

bool is_device_runtime(const link::Piece& piece) { return piece.interface.strong.contains("cudaCGGetIntrinsicHandle"); }

// A cubin that embeds its PTX is replaced by that PTX.
std::vector<link::Piece> pieces_of(const Source& input, const ptx::Architecture& architecture) {
  if (!compile::binary_language_of(input.text)) {
    return {link::ptx_piece(input.name, input.text.substr(0, input.text.find('\0')), input.name)};
  }
  std::vector<link::Piece> pieces;
  for (link::Piece& piece : link::unpack(input, architecture)) {
    if (is_device_runtime(piece)) return {};
    auto modules = piece.cubins.empty() ? std::vector<std::string>() : ptx_in_cubin(piece.cubins.begin()->second);
    for (std::string& module : modules) pieces.push_back(link::ptx_piece(piece.name, std::move(module), piece.name));
    if (modules.empty()) pieces.push_back(std::move(piece));
  }
  return pieces;
}

}  // namespace

PortableCode portable_code_of(const Source& input, std::string_view architecture) {
  PortableCode code;
  for (link::Piece& piece : pieces_of(input, ptx::parse_architecture(architecture).value_or(ptx::Architecture{}))) {
    code.has_lto_ir |= !piece.lto_ir.empty();
    code.is_incomplete |= !piece.cubins.empty();
    if (!piece.ptx.empty()) code.ptx.push_back(std::move(piece.ptx));
  }
  return code;
}

std::string link_inputs(const std::vector<Source>& inputs, int capability, const BuildOptions& options) {
  std::vector<link::Piece> pieces;
  // A driver prefers the code that is specific to its device.
  for (const Source& input : inputs) std::ranges::move(pieces_of(input, {capability, 'a'}), std::back_inserter(pieces));
  link::LinkedModule linked =
      link::link_pieces(std::move(pieces), {capability}, {}, options, link::Choices::kLeftToPtxas);
  // With no kernel there is no cubin, and the PTX serves as the image.
  return linked.cubins.empty() ? linked.ptx + '\0' : with_ptx(linked.cubins.begin()->second, {linked.ptx});
}

}  // namespace twinwarp::internal::raw
