#include "core/link/piece.h"

#include <ar.h>
#include <fmt/format.h>

#include "core/binary/cubin.h"
#include "core/binary/fatbin.h"
#include "core/compile/source.h"
#include "ptx/parser/parse.h"
#include "support/text.h"

namespace twinwarp::internal::link {
namespace {

class Unpacker {
 public:
  explicit Unpacker(const ptx::Architecture& oldest) : oldest_(oldest) {}

  std::vector<Piece> unpack(const std::string& name, std::string_view bytes) {
    const auto language = compile::binary_language_of(bytes);
    if (language == compile::Language::kLtoIr) pieces_.push_back({.name = name, .lto_ir = std::string(bytes)});
    if (language == compile::Language::kFatbin) add_fatbins(name, bytes);
    if (language == compile::Language::kElf) add_elf(name, bytes);
    if (language == compile::Language::kArchive) add_archive(name, bytes);
    if (!pieces_.empty()) return std::move(pieces_);
    throw Error({.code = Code::kInvalidImage,
                 .cause = fmt::format("'{}' contains no device code", name),
                 .remedy = "Compile it with `nvcc -rdc=true`, or leave it out."});
  }

 private:
  void add_cubins(const std::string& name, std::map<int, std::string> cubins) {
    const ptx::Interface interface = binary::CubinFile(cubins.begin()->second, name).interface();
    pieces_.push_back({.name = name, .cubins = std::move(cubins), .interface = interface});
  }

  void add_fatbin(const std::string& name, const binary::Fatbin& fatbin) {
    const backend::Form* best = nullptr;
    std::map<int, std::string> cubins;
    for (const backend::Form& form : fatbin.image.forms) {
      if (form.kind == backend::Form::Kind::kCubin) {
        if (!cubins.contains(form.architecture) || form.architecture_specific == oldest_.specific())
          cubins[form.architecture] = text_of(form.bytes);
      } else if (best == nullptr || distance(form) < distance(*best)) {
        best = &form;
      }
    }
    // PTX for a newer architecture is used only if there is nothing else.
    if (best != nullptr && (best->architecture <= oldest_.number || cubins.empty())) {
      pieces_.push_back(ptx_piece(name, std::string(text_of(best->bytes)), "the PTX of " + name));
    } else if (fatbin.has_lto_ir) {
      pieces_.push_back({.name = name});
    } else if (!cubins.empty()) {
      add_cubins(name, std::move(cubins));
    }
    if (fatbin.has_lto_ir) pieces_.back().lto_ir = fatbin.bytes;
  }

  std::tuple<bool, int, bool> distance(const backend::Form& form) const {
    const bool is_elsewhere = form.architecture_specific && form.architecture != oldest_.number;
    return {form.architecture > oldest_.number || is_elsewhere, std::abs(form.architecture - oldest_.number),
            form.architecture_specific != oldest_.specific()};
  }

  // An object from `ld -r` contains several fatbins, with padding between them.
  void add_fatbins(const std::string& name, std::string_view bytes) {
    while (!bytes.empty()) {
      const auto fatbin = binary::read_fatbin(bytes, oldest_.number);
      if (!fatbin) system::throw_corrupt_input(name);
      add_fatbin(name, *fatbin);
      bytes.remove_prefix(std::min(bytes.find_first_not_of('\0', fatbin->bytes.size()), bytes.size()));
    }
  }

  void add_elf(const std::string& name, std::string_view bytes) {
    const system::ElfFile elf(bytes, name);
    if (elf.header().e_machine == EM_CUDA)
      return add_cubins(name, {{binary::architecture_of_cubin(elf.header()), std::string(bytes)}});
    const std::string_view relocatable = elf.contents("__nv_relfatbin");
    add_fatbins(name, relocatable.empty() ? elf.contents(".nv_fatbin") : relocatable);
  }

  void add_archive(const std::string& name, std::string_view bytes) {
    std::string_view long_names;
    for (bytes.remove_prefix(SARMAG); !bytes.empty();) {
      const auto field = [&](std::size_t offset, std::size_t size) { return trim(bytes.substr(offset, size)); };
      if (bytes.size() < sizeof(ar_hdr)) system::throw_corrupt_input(name);
      const auto size = to_number<unsigned>(field(offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size)));
      if (!size || *size > bytes.size() - sizeof(ar_hdr)) system::throw_corrupt_input(name);
      const std::string_view contents = bytes.substr(sizeof(ar_hdr), *size);
      std::string_view member = field(0, sizeof(ar_hdr::ar_name));
      if (member == "//") long_names = contents;
      if (const auto offset = member.starts_with('/') ? to_number<unsigned>(member.substr(1)) : std::nullopt)
        member = long_names.substr(std::min<std::size_t>(*offset, long_names.size()));
      if (compile::binary_language_of(contents) == compile::Language::kElf)
        add_elf(fmt::format("{}({})", name, member.substr(0, member.find('/'))), contents);
      bytes.remove_prefix(std::min(sizeof(ar_hdr) + *size + *size % 2, bytes.size()));
    }
    // The symbols of LTO-IR cannot be read, so it is always linked, and its unused functions are dropped.
    for (Piece& piece : pieces_) piece.optional = !piece.ptx.empty() || !piece.cubins.empty();
  }

  ptx::Architecture oldest_;
  std::vector<Piece> pieces_;
};

}  // namespace

ptx::Module parse_ptx(std::string_view text, const std::string& label) {
  try {
    return ptx::parse(text, label);
  } catch (const ptx::ParseError& error) {
    throw Error({.code = Code::kInvalidPtx, .cause = error.what()});
  }
}

Piece ptx_piece(std::string name, std::string text, const std::string& label) {
  Piece piece{.name = std::move(name), .ptx = compile::as_ascii(std::move(text))};
  parse_ptx(piece.ptx, label);
  piece.interface = ptx::interface_of(piece.ptx);
  return piece;
}

std::vector<Piece> unpack(const Source& source, const ptx::Architecture& oldest) {
  return Unpacker(oldest).unpack(std::filesystem::path(source.name).filename(), source.text);
}

}  // namespace twinwarp::internal::link
