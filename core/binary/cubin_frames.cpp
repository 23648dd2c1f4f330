// A cubin's attributes state 0 for the frame of a function that recurses. Its DWARF call frame information is right.
#include "core/binary/cubin.h"

namespace twinwarp::internal::binary {
namespace {

// A DWARF frame description entry (FDE), in the 64-bit format.
struct [[gnu::packed]] FrameDescription {
  static constexpr std::uint32_t kMark = UINT32_MAX;
  std::uint32_t mark;
  std::uint64_t length, common_entry, start, code_bytes;
};

std::uint64_t take_leb128(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// A function's first CFA rule moves the stack pointer by its frame size.
std::optional<std::uint32_t> frame_of(std::string_view rules) {
  constexpr char kNop = 0x00, kAdvance4 = 0x04, kDefineFrame = 0x0c;
  while (rules.size() >= 5 && rules.front() == kAdvance4) rules.remove_prefix(5);
  if (rules.empty() || rules.front() == kNop) return 0;
  if (rules.front() != kDefineFrame) return std::nullopt;
  rules.remove_prefix(1);
  take_leb128(rules);  // The register.
  return take_leb128(rules);
}

}  // namespace

std::map<std::string, std::uint32_t, std::less<>> CubinFile::frame_bytes(const std::string& kernel) const {
  const std::string_view frames = elf_.contents(".debug_frame"), relocations = elf_.contents(".rela.debug_frame");
  std::map<std::pair<Elf64_Section, std::uint64_t>, std::uint32_t> by_place;
  for (std::size_t at = 0; at + sizeof(Elf64_Rela) <= relocations.size(); at += sizeof(Elf64_Rela)) {
    const auto relocation = elf_.read<Elf64_Rela>(relocations, at);
    const std::uint64_t start = relocation.r_offset - offsetof(FrameDescription, start);
    const std::size_t symbol = ELF64_R_SYM(relocation.r_info);
    if (start >= frames.size() || frames.size() - start < sizeof(FrameDescription) || symbol >= elf_.symbols().size())
      continue;
    const auto entry = elf_.read<FrameDescription>(frames, start);
    if (entry.mark != FrameDescription::kMark || entry.common_entry == UINT64_MAX) continue;
    const std::string_view rules = frames.substr(start + sizeof entry, entry.length - 3 * sizeof(std::uint64_t));
    const system::ElfFile::Symbol& base = elf_.symbols()[symbol];
    if (const auto bytes = frame_of(rules)) by_place[{base.st_shndx, base.st_value + relocation.r_addend}] = *bytes;
  }
  // In a cubin that was not linked, each kernel has copies of its callees, named "$KERNEL$CALLEE".
  const std::string prefix = "$" + kernel + "$";
  std::map<std::string, std::uint32_t, std::less<>> sizes;
  for (const system::ElfFile::Symbol& symbol : elf_.symbols()) {
    const auto found = by_place.find({symbol.st_shndx, symbol.st_value});
    if (found == by_place.end() || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    sizes.emplace(symbol.name.substr(symbol.name.starts_with(prefix) ? prefix.size() : 0), found->second);
  }
  return sizes;
}

}  // namespace twinwarp::internal::binary
