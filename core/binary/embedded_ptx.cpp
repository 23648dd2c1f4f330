// PTX inside a cubin, so that code made at run time still runs on the simulator after any cache or pickle.
#include <algorithm>

#include "core/binary/cubin.h"
#include "core/binary/source_lines.h"
#include "core/raw/image.h"
#include "ptx/parser/optimization.h"
#include "ptx/parser/parse.h"
#include "ptx/ptxas/contraction.h"
#include "support/text.h"
#include "twinwarp/error.h"

namespace twinwarp::internal::raw {
namespace {

constexpr std::string_view kOwnSection = ".twinwarp.ptx";        // Each module ends in a NUL.
constexpr std::string_view kDebugSection = ".nv_debug_ptx_txt";  // One module, with a NUL after each line.

template <typename T>
std::string_view text_of_object(const T& object) {
  return text_of(std::as_bytes(std::span(&object, 1)));
}

// Our section is the last, and wins even when empty: a linker may have kept the debug PTX of only some inputs.
bool has_own_section(const system::ElfFile& elf) {
  return !elf.sections().empty() && elf.sections().back().name == kOwnSection;
}

std::vector<std::string> modules_in(const system::ElfFile& elf) {
  std::vector<std::string> modules;
  if (has_own_section(elf)) {
    for (const std::string_view module : split(elf.contents(elf.sections().back()), '\0')) {
      if (!module.empty()) modules.emplace_back(module);
    }
    return modules;
  }
  for (const system::ElfFile::Section& section : elf.sections()) {
    if (!section.name.starts_with(kDebugSection) || section.sh_size == 0) continue;
    std::ranges::replace(modules.emplace_back(elf.contents(section)), '\0', '\n');
  }
  if (modules.size() == 1) modules[0] = binary::with_source_lines(std::move(modules[0]), elf);
  return modules;
}

std::string with_record(std::string_view ptx, ptx::Optimization optimization) try {
  return ptx::with_optimization(ptx, optimization);
} catch (const ptx::ParseError& error) {
  throw Error({.code = Code::kInvalidPtx, .cause = error.what()});
}

}  // namespace

// Nothing moves: the new section, and new copies of the section names and headers, go at the end.
std::string with_ptx(std::string_view cubin, const std::vector<std::string>& modules) {
  const system::ElfFile elf(cubin, "the cubin");
  Elf64_Ehdr header = elf.header();
  std::vector<Elf64_Shdr> sections(elf.sections().begin(), elf.sections().end());
  if (sections.empty() || sections.size() + 1 >= SHN_LORESERVE) return std::string(cubin);

  std::string file(cubin);
  const std::string_view names = elf.contents(elf.sections().at(header.e_shstrndx));
  sections[header.e_shstrndx].sh_offset = file.size();
  sections[header.e_shstrndx].sh_size = names.size() + kOwnSection.size() + 1;
  file.append(names).append(kOwnSection).push_back('\0');

  const std::size_t start = file.size();
  for (const std::string& module : modules) file.append(module).push_back('\0');
  sections.push_back({.sh_name = static_cast<Elf64_Word>(names.size()),
                      .sh_type = SHT_PROGBITS,
                      .sh_offset = start,
                      .sh_size = file.size() - start,
                      .sh_addralign = 1});

  file.append(-file.size() % alignof(Elf64_Shdr), '\0');
  header.e_shoff = file.size();
  header.e_shnum = sections.size();
  for (const Elf64_Shdr& section : sections) file.append(text_of_object(section));
  return file.replace(0, sizeof header, text_of_object(header));
}

std::string with_ptxas_options(std::string_view ptx, std::string_view options) {
  return with_record(ptx, ptx::optimization_of(options));
}

// With explicit `.rn`, a GPU's driver needs no option either.
std::string with_jit_options(std::string_view ptx, std::string_view options) try {
  const ptx::Optimization asked = ptx::optimization_of(options);
  const std::string text = asked.contracts ? std::string(ptx) : ptx::with_explicit_contraction(with_record(ptx, asked));
  return with_record(text, {.max_registers = asked.max_registers});
} catch (const ptx::ParseError& error) {
  throw Error({.code = Code::kInvalidPtx, .cause = error.what()});
}

std::vector<std::string> ptx_in_cubin(std::string_view cubin) {
  std::vector<std::string> modules = modules_in(system::ElfFile(cubin, "the cubin"));
  const binary::CubinFile file(cubin, "the cubin");
  const std::vector<ptx::Optimization> each = file.optimizations();
  // A linker keeps its inputs' notes and line information in the same order. Our own modules already record their
  // options.
  const bool pairs = each.size() == modules.size() && !has_own_section(system::ElfFile(cubin, "the cubin"));
  for (std::size_t index = 0; index < modules.size(); ++index)
    modules[index] = with_record(modules[index], pairs ? each[index] : file.optimization());
  return modules;
}

}  // namespace twinwarp::internal::raw
