#include "core/system/elf_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "twinwarp/error.h"

namespace twinwarp::internal::system {

void throw_corrupt_input(std::string_view name) {
  throw Error({.code = Code::kInvalidImage,
               .cause = fmt::format("'{}' is truncated or corrupt", name),
               .remedy = "Copy it again, or recompile it."});
}

ElfFile::ElfFile(std::string_view bytes, std::string name)
    : bytes_(bytes), name_(std::move(name)), header_(read<Elf64_Ehdr>(bytes, 0)) {
  if (!bytes.starts_with(ELFMAG) || header_.e_ident[EI_CLASS] != ELFCLASS64) throw_corrupt_input(name_);
  slice(bytes, header_.e_phoff, std::uint64_t{header_.e_phnum} * header_.e_phentsize);
  for (std::size_t index = 0; index < header_.e_shnum; ++index)
    sections_.push_back({read<Elf64_Shdr>(bytes, header_.e_shoff + index * sizeof(Elf64_Shdr))});
  for (Section& section : sections_) {
    section.name = string_at(header_.e_shstrndx, section.sh_name);
    if (section.sh_type == SHT_PROGBITS) contents(section);
    if (section.sh_type != SHT_SYMTAB) continue;
    if (!symbols_.empty()) throw_corrupt_input(name_);  // ELF allows only one symbol table.
    for (std::size_t offset = 0; offset < section.sh_size; offset += sizeof(Elf64_Sym)) {
      const auto symbol = read<Elf64_Sym>(contents(section), offset);
      symbols_.push_back({symbol, string_at(section.sh_link, symbol.st_name)});
    }
  }
}

bool ElfFile::has_section(std::string_view section) const {
  return std::ranges::count(sections_, section, &Section::name) != 0;
}

std::uint64_t ElfFile::size_of(std::string_view section) const {
  const auto found = std::ranges::find(sections_, section, &Section::name);
  return found != sections_.end() ? found->sh_size : 0;
}

std::string_view ElfFile::contents(std::string_view section) const {
  const auto found = std::ranges::find(sections_, section, &Section::name);
  return found != sections_.end() ? contents(*found) : std::string_view();
}

std::string_view ElfFile::slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) const {
  if (offset > bytes.size() || size > bytes.size() - offset) throw_corrupt_input(name_);
  return bytes.substr(offset, size);
}

std::string_view ElfFile::string_at(std::size_t table, std::uint64_t offset) const {
  if (table >= sections_.size() || offset > sections_[table].sh_size) throw_corrupt_input(name_);
  const std::string_view rest = contents(sections_[table]).substr(offset);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace twinwarp::internal::system
